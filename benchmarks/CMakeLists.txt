find_package(benchmark REQUIRED)
find_package(fmt REQUIRED)
find_package(TBB REQUIRED)
find_package(ZLIB REQUIRED)

add_executable(cubrick-bench
  edit_bench.cpp inputs.cpp large_file_bench.cpp main.cpp picture_bench.cpp share_bench.cpp surface_bench.cpp)
target_link_libraries(cubrick-bench PRIVATE cubrick::cubrick benchmark::benchmark fmt::fmt TBB::tbb ZLIB::ZLIB)
target_include_directories(cubrick-bench PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(cubrick-bench PRIVATE -fno-math-errno)
if(CUBRICK_HAS_CUDA)
  target_sources(cubrick-bench PRIVATE cuda_array_bench.cpp cuda_transfer_bench.cpp)
  target_compile_definitions(cubrick-bench PRIVATE CUBRICK_HAS_CUDA)
endif()
