find_package(benchmark REQUIRED)
find_package(fmt REQUIRED)
find_package(TBB REQUIRED)

add_executable(cubrick-bench inputs.cpp main.cpp share_bench.cpp surface_bench.cpp)
target_link_libraries(cubrick-bench PRIVATE cubrick::cubrick benchmark::benchmark fmt::fmt TBB::tbb)
target_include_directories(cubrick-bench PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(cubrick-bench PRIVATE -fno-math-errno)
