find_package(fmt REQUIRED)

add_executable(cubrick-demo live_demo.cpp)
target_link_libraries(cubrick-demo PRIVATE cubrick::cubrick fmt::fmt)

add_executable(cubrick-stencil stencil.cu)
target_link_libraries(cubrick-stencil PRIVATE cubrick::cubrick)
if(NOT CUBRICK_HAS_CUDA)
  set_source_files_properties(stencil.cu PROPERTIES LANGUAGE CXX)
endif()
