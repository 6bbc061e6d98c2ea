find_package(fmt REQUIRED)
find_package(GTest REQUIRED)
find_package(hwy REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PNG REQUIRED)
find_package(rapidcheck REQUIRED)
find_package(TIFF REQUIRED)
find_package(ZLIB REQUIRED)
include(GoogleTest)

if(NOT CUBRICK_SANITIZE)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O1>) # Compiles faster, and the time goes into the library anyway.
endif()

add_executable(cubrick-test-peer device/scenarios.cpp share/peer.cpp)
target_include_directories(cubrick-test-peer PRIVATE .)
target_link_libraries(cubrick-test-peer PRIVATE cubrick::cubrick)

# These hold the code of both back ends.
set(shared_sources
  support/kernels.cu parallel/primitives_test.cu parallel/sort_test.cu parallel/threads_test.cu hash/ref_test.cu)

add_library(cubrick-test-support OBJECT support/files.cpp support/main.cpp support/process.cpp)
target_include_directories(cubrick-test-support PUBLIC .)
target_link_libraries(cubrick-test-support PUBLIC cubrick::cubrick GTest::gtest ZLIB::ZLIB)

# Apart, since FCL is too large for the GPU bundle.
add_executable(cubrick-fcl-tests cert/fcl_test.cpp)
target_link_libraries(cubrick-fcl-tests PRIVATE cubrick-fcl-world cubrick-test-support)
add_dependencies(cubrick-fcl-tests cubrick-plan)

add_executable(cubrick-tests ${shared_sources}
  device/device_test.cpp device/host_memory_test.cpp device/inventory_test.cpp device/timer_test.cpp
  memory/allocator_test.cpp memory/buffer_test.cpp memory/chunks_test.cpp
  volume/volume_test.cpp
  hash/map_test.cpp
  stream/stream_test.cpp
  edit/brush_test.cpp edit/edit_test.cpp
  sample/sample_test.cpp
  render/picture_test.cpp render/render_test.cpp
  surface/budget_test.cpp surface/geometry_test.cpp surface/inputs_test.cpp surface/large_test.cpp surface/oracle.cpp
  surface/topology_test.cpp
  share/fallback_test.cpp share/live_test.cpp share/processes_test.cpp share/ranges_test.cpp
  transfer/batch_test.cpp
  cert/body_test.cpp cert/files_test.cpp cert/grow_test.cpp cert/motion_test.cpp cert/set_test.cpp
  fuzz/replay_test.cpp fuzz/targets.cpp
  io/read_test.cpp io/scans_test.cpp io/write_test.cpp
  cli/cli_test.cpp cli/follow_test.cpp cli/long_jobs_test.cpp cli/pictures_test.cpp)
target_include_directories(cubrick-tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_precompile_headers(cubrick-tests PRIVATE
  "$<$<COMPILE_LANGUAGE:CXX>:${PROJECT_SOURCE_DIR}/cmake/common_headers.hpp;<gtest/gtest.h$<ANGLE-R>>")
target_include_directories(cubrick-tests SYSTEM PRIVATE ${NIFTI_INCLUDE_DIR})
target_link_libraries(cubrick-tests PRIVATE
  cubrick-test-support fmt::fmt hwy::hwy nlohmann_json::nlohmann_json PNG::PNG rapidcheck TIFF::TIFF)
add_dependencies(cubrick-tests cubrick-cli cubrick-demo cubrick-downsample cubrick-simulation cubrick-stencil cubrick-test-peer)
if(CUBRICK_HAS_CUDA)
  target_sources(cubrick-tests PRIVATE
    device/cuda_test.cpp device/launch_test.cu transfer/cuda_array_test.cpp transfer/cuda_ipc_test.cpp)
  add_executable(cubrick-test-simulator transfer/simulator.cu)
  target_link_libraries(cubrick-test-simulator PRIVATE ${CUBRICK_CUDA_RUNTIME})
  add_dependencies(cubrick-tests cubrick-test-simulator)
  add_subdirectory(compiled)
else()
  set_source_files_properties(${shared_sources} PROPERTIES LANGUAGE CXX)
endif()

add_subdirectory(c)
if(CUBRICK_MPI)
  add_subdirectory(mpi)
endif()

# Serial, because some tests watch the GPU's free memory.
foreach(program IN ITEMS cubrick-tests cubrick-fcl-tests)
  gtest_discover_tests(${program} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60
                       PROPERTIES TIMEOUT 900)
endforeach()

cubrick_unite_folders()
