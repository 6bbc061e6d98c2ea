cmake_minimum_required(VERSION 4.4)
project(cubrick VERSION 0.1.0 LANGUAGES CXX)

if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU" OR CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "Cubrick needs GCC 16 or later, but ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_ID} "
                      "${CMAKE_CXX_COMPILER_VERSION}. Remove ${CMAKE_BINARY_DIR}, and name one in CXX.")
endif()

set(CUBRICK_CUDA AUTO CACHE STRING "Build the CUDA back end: AUTO (if there is a toolkit), ON or OFF")
set(CUBRICK_CUDA_ARCHS local CACHE STRING "local (one GPU), release (7.5 and up), or a list such as 80;90")
option(CUBRICK_PROGRAMS "Build the command line and the demo" ${PROJECT_IS_TOP_LEVEL})
option(CUBRICK_PLANNER "Build the example on OMPL and FCL, as the tests do" OFF)
option(CUBRICK_TESTS "Build the tests and benchmarks" OFF)
option(CUBRICK_WERROR "Treat warnings as errors" OFF)
option(CUBRICK_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(cmake/Cuda.cmake)
include(cmake/CompilerOptions.cmake)

add_subdirectory(src)
if(CUBRICK_PROGRAMS)
  add_subdirectory(examples)
endif()
if(CUBRICK_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(benchmarks)
endif()
