find_package(absl REQUIRED)
find_package(benchmark REQUIRED)
find_package(fmt REQUIRED)
find_package(TBB REQUIRED)
find_package(ZLIB REQUIRED)

add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fno-math-errno>)
if(CUBRICK_SANITIZE) # Their times would mean nothing, so they only have to compile.
  add_compile_options(-O0 -fno-sanitize=all)
endif()

add_library(cubrick-bench-inputs OBJECT inputs.cpp)
target_link_libraries(cubrick-bench-inputs PUBLIC cubrick::cubrick benchmark::benchmark fmt::fmt TBB::tbb)
target_include_directories(cubrick-bench-inputs PUBLIC ${PROJECT_SOURCE_DIR}/src)

add_executable(cubrick-bench
  cert_bench.cpp cpu_toolkit_bench.cpp edit_bench.cpp interface_bench.cpp large_file_bench.cpp main.cpp
  picture_bench.cpp read_bench.cpp share_bench.cpp surface_bench.cpp)
target_link_libraries(cubrick-bench PRIVATE cubrick-bench-inputs absl::flat_hash_map ZLIB::ZLIB)
target_include_directories(cubrick-bench PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_precompile_headers(cubrick-bench PRIVATE $<$<COMPILE_LANGUAGE:CXX>:${PROJECT_SOURCE_DIR}/cmake/common_headers.hpp>)
set_source_files_properties(cpu_toolkit_bench.cpp PROPERTIES COMPILE_OPTIONS -Wno-cpp) # Abseil includes <ciso646>.
if(CUBRICK_HAS_CUDA)
  target_sources(cubrick-bench PRIVATE
    cuda_array_bench.cpp cuda_cert_baseline.cu cuda_hash_bench.cu cuda_primitives_bench.cu cuda_transfer_bench.cpp)
  target_compile_definitions(cubrick-bench PRIVATE CUBRICK_HAS_CUDA)
endif()

if(CUBRICK_MPI)
  add_executable(cubrick-mpi-bench mpi_bench.cpp)
  target_link_libraries(cubrick-mpi-bench PRIVATE cubrick-bench-inputs cubrick::mpi)
endif()

cubrick_unite_folders()
