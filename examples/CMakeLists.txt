find_package(fmt REQUIRED)

add_executable(cubrick-demo live_demo.cpp)
target_link_libraries(cubrick-demo PRIVATE $<IF:$<BOOL:${BUILD_SHARED_LIBS}>,cubrick::cubrick,cubrick-volumes> fmt::fmt)

function(cubrick_add_example example library)
  add_executable(cubrick-${example} ${example}.cu)
  target_link_libraries(cubrick-${example} PRIVATE ${library})
  if(NOT CUBRICK_HAS_CUDA)
    set_source_files_properties(${example}.cu PROPERTIES LANGUAGE CXX)
  endif()
endfunction()

foreach(example IN ITEMS downsample simulation stencil)
  cubrick_add_example(${example} cubrick::cubrick)
endforeach()
if(CUBRICK_MPI)
  cubrick_add_example(heat cubrick::mpi)
endif()

if(CUBRICK_PLANNER OR CUBRICK_TESTS)
  add_subdirectory(planner)
endif()
