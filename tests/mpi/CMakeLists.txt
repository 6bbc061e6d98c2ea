add_executable(cubrick-mpi-tests errors_test.cpp main.cpp surface_test.cpp volume_test.cpp ../support/files.cpp)
target_include_directories(cubrick-mpi-tests PRIVATE .. ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(cubrick-mpi-tests PRIVATE cubrick::mpi GTest::gtest ZLIB::ZLIB)

foreach(ranks IN ITEMS 1 2 3 7)
  add_test(NAME Ranks/${ranks} COMMAND ${CMAKE_CURRENT_LIST_DIR}/run ${ranks} $<TARGET_FILE:cubrick-mpi-tests> --gtest_brief=1)
  set_tests_properties(Ranks/${ranks} PROPERTIES TIMEOUT 900)
endforeach()

cubrick_unite_folders()
