enable_language(C)
find_package(Threads REQUIRED)

add_executable(cubrick-c-test interface_test.c)
set_target_properties(cubrick-c-test PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF) # What the header promises.
target_compile_options(cubrick-c-test PRIVATE -Wall -Wextra -Wpedantic ${sanitizers})
target_link_libraries(cubrick-c-test PRIVATE cubrick::cubrick Threads::Threads m)
foreach(device IN ITEMS cpu cuda)
  add_test(NAME CInterface/${device} COMMAND cubrick-c-test ${device} ${CMAKE_CURRENT_BINARY_DIR})
  set_tests_properties(CInterface/${device} PROPERTIES
    SKIP_RETURN_CODE 77 ENVIRONMENT CUBRICK_RUNTIME_DIR=${CMAKE_CURRENT_BINARY_DIR})
endforeach()
