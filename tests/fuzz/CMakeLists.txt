# A project of its own, since libFuzzer comes with Clang and the library needs GCC. See scripts/fuzz.
cmake_minimum_required(VERSION 4.4)
project(cubrick-fuzz LANGUAGES CXX)

set(root ${PROJECT_SOURCE_DIR}/../..)
file(GLOB parsers CONFIGURE_DEPENDS ${root}/src/io/*.cpp ${root}/src/cert_io/*.cpp)
list(FILTER parsers EXCLUDE REGEX "/(files|file_source|gzip_output|mesh_.*|picture_file|volume_headers|volume_writer).cpp$")
set(support cert/body cert/contents core/boxes core/descriptor core/geometry device/parallel memory/chunks volume/view)
list(TRANSFORM support REPLACE ".+" ${root}/src/\\0.cpp)

add_executable(cubrick-fuzz entry.cpp targets.cpp ../support/files.cpp ${parsers} ${support})
set_target_properties(cubrick-fuzz PROPERTIES CXX_STANDARD 23 CXX_SCAN_FOR_MODULES OFF)
target_include_directories(cubrick-fuzz PRIVATE ${root}/include ${root}/src ${root}/tests /usr/include/nifti)
target_precompile_headers(cubrick-fuzz PRIVATE ${root}/cmake/common_headers.hpp <fmt/format.h>)
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_options(cubrick-fuzz PRIVATE ${sanitizers} -O1 -g1 -D_GLIBCXX_ASSERTIONS -DFMT_HEADER_ONLY)
target_link_options(cubrick-fuzz PRIVATE ${sanitizers})
target_link_libraries(cubrick-fuzz PRIVATE bz2 deflate isal nifti2 pugixml qhull_r tbb tiff yaml z)
