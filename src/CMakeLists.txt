find_package(BZip2 REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(PNG REQUIRED)
find_package(pugixml REQUIRED)
find_package(Qhull REQUIRED)
find_package(TBB REQUIRED)
find_package(Threads REQUIRED)
find_package(TIFF 4.5 REQUIRED)
# Debian's CMake package for nifticlib names files that it does not ship.
find_path(NIFTI_INCLUDE_DIR nifti2_io.h PATH_SUFFIXES nifti REQUIRED)
find_library(NIFTI_LIBRARY nifti2 REQUIRED)
find_library(DEFLATE_LIBRARY deflate REQUIRED)
find_library(ISAL_LIBRARY isal REQUIRED)
find_library(YAML_LIBRARY yaml REQUIRED)

# These hold the code of both back ends.
set(shared_volume_sources edit/rules.cu sample/sampler.cu render/rays.cu)
set(shared_sources parallel/positions.cu hash/passes.cu cert/grid.cu cert/queries.cu grow/teams.cu grow/voxel_mask.cu)

# The part of the library that the demo needs, so that it need not wait for the rest.
add_library(cubrick-volumes OBJECT ${shared_volume_sources}
  core/boxes.cpp core/byte_size.cpp core/descriptor.cpp core/geometry.cpp
  device/account.cpp device/backend_cpu.cpp device/context.cpp device/describe.cpp device/device.cpp
  device/host_copy.cpp device/inventory.cpp device/parallel.cpp device/probe_cpu.cpp device/timer.cpp
  memory/buffer.cpp memory/chunks.cpp
  volume/access.cpp volume/brick_ranges.cpp volume/bricks.cpp volume/copier.cpp volume/copy.cpp volume/parts.cpp
  volume/range.cpp volume/view.cpp volume/volume.cpp
  parallel/operands.cpp
  stream/pipeline.cpp stream/plan.cpp stream/stream_chunks.cpp stream/value_range.cpp stream/worker.cpp
  edit/brush.cpp edit/stored.cpp edit/target.cpp
  sample/sample.cpp sample/slice.cpp sample/values.cpp
  render/draw_slice.cpp render/rays_cpu.cpp render/render.cpp render/scene.cpp render/window.cpp
  surface/brick_sides.cpp surface/classify_cpu.cpp surface/extraction.cpp surface/isosurface.cpp
  surface/passes_cpu.cpp surface/slabs.cpp surface/stream_isosurface.cpp surface/threshold.cpp
  share/channel.cpp share/publisher.cpp share/reader.cpp share/rendezvous.cpp share/server.cpp
  share/shared_memory.cpp share/subscription.cpp
  transfer/array.cpp transfer/brick_batch.cpp transfer/brick_check.cpp transfer/ipc.cpp transfer/staging.cpp
  transfer/texture.cpp
  io/array_file.cpp io/byte_source.cpp io/data_files.cpp io/file_source.cpp io/frames.cpp io/mesh_encoding.cpp
  io/mesh_file.cpp io/mesh_writer.cpp io/metaimage.cpp io/nifti.cpp io/npy.cpp io/nrrd.cpp io/ome.cpp io/output_file.cpp
  io/picture_file.cpp io/reversed_axes.cpp io/slice_names.cpp io/stored_type.cpp io/text_reader.cpp io/tiff.cpp
  io/tiff_description.cpp io/tiff_file.cpp io/tiff_input.cpp io/units.cpp io/volume_file.cpp)

add_library(cubrick ${shared_sources} $<TARGET_OBJECTS:cubrick-volumes>
  parallel/sort.cpp
  hash/store.cpp
  handles/volume_handle.cpp
  c/certs.cpp c/devices.cpp c/extraction.cpp c/sharing.cpp c/status.cpp c/volumes.cpp
  io/gzip_output.cpp io/volume_headers.cpp io/volume_writer.cpp
  cert/body.cpp cert/cert_set.cpp cert/contents.cpp cert/direction_cells.cpp cert/dispatcher.cpp cert/grid_plan.cpp
  cert/mirror.cpp
  grow/live_set.cpp grow/obstacles.cpp grow/scene_tree.cpp
  cert_io/cdd.cpp cert_io/files.cpp cert_io/header_names.cpp cert_io/hull.cpp cert_io/npy_table.cpp cert_io/obj.cpp
  cert_io/region_yaml.cpp cert_io/scene_yaml.cpp cert_io/table.cpp cert_io/yaml.cpp)
add_library(cubrick::cubrick ALIAS cubrick)

# Gives a form of the library its headers and what it links.
function(cubrick_equip library cuda_runtime)
  set_target_properties(${library} PROPERTIES DEFINE_SYMBOL "") # So that all forms share their objects.
  target_compile_features(${library} INTERFACE cxx_std_20) # nvcc reads the public headers.
  target_include_directories(${library} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${library} PRIVATE
    BZip2::BZip2 fmt::fmt hwy::hwy hwy::hwy_contrib PNG::PNG pugixml::pugixml TBB::tbb Threads::Threads TIFF::TIFF
    ${DEFLATE_LIBRARY} ${ISAL_LIBRARY} ${NIFTI_LIBRARY})
  if(NOT library STREQUAL "cubrick-volumes")
    target_link_libraries(${library} PRIVATE Qhull::qhull_r ${YAML_LIBRARY})
  endif()
  if(CUBRICK_HAS_CUDA)
    target_link_libraries(${library} PUBLIC ${cuda_runtime})
    target_compile_options(${library} PUBLIC "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;--extended-lambda>")
  endif()
endfunction()

foreach(part IN ITEMS cubrick-volumes cubrick)
  target_precompile_headers(${part} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:${PROJECT_SOURCE_DIR}/cmake/common_headers.hpp>)
  # Every CPU with SSSE3 but not SSE4 is from before 2012, and gets the portable code.
  target_compile_definitions(${part} PRIVATE HWY_DISABLED_TARGETS=HWY_SSSE3)
  target_compile_options(${part} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=>-fno-math-errno)
  cubrick_equip(${part} "${CUBRICK_CUDA_RUNTIME}")
  target_include_directories(${part} PRIVATE .)
  target_include_directories(${part} SYSTEM PRIVATE ${NIFTI_INCLUDE_DIR})
endforeach()

set(objects $<TARGET_OBJECTS:cubrick> $<TARGET_OBJECTS:cubrick-volumes>)
set(export_script ${CMAKE_CURRENT_BINARY_DIR}/exports.map)
cubrick_write_export_script(${export_script})
function(cubrick_hide_internals library)
  target_link_options(${library} PRIVATE LINKER:--version-script=${export_script})
  set_target_properties(${library} PROPERTIES LINK_DEPENDS ${export_script})
endfunction()

# The command line, Python and the tests call more than the public interface. Only a build with tests exports that.
if(BUILD_SHARED_LIBS AND NOT CUBRICK_TESTS)
  cubrick_hide_internals(cubrick)
  add_library(cubrick-whole STATIC ${objects})
  cubrick_equip(cubrick-whole CUDA::cudart_static)
else()
  add_library(cubrick-whole ALIAS cubrick)
endif()

# A library for `cmake --install`, of these objects and the core's.
function(cubrick_add_installed target file_name export_name)
  add_library(${target} SHARED ${objects} ${ARGN})
  cubrick_equip(${target} CUDA::cudart)
  cubrick_hide_internals(${target})
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${file_name} EXPORT_NAME ${export_name} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
    LINKER_LANGUAGE CXX VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    INSTALL_RPATH_USE_LINK_PATH ON)
endfunction()

if(CUBRICK_INSTALL)
  cubrick_add_installed(cubrick-shared cubrick cubrick)
endif()

if(CUBRICK_HAS_CUDA)
  target_sources(cubrick-volumes PRIVATE
    device/backend_cuda.cpp device/cuda_calls.cpp device/memory_pool_cuda.cpp device/primary_context_cuda.cpp
    device/launch_cuda.cpp device/probe_cuda.cpp device/staging_ring_cuda.cpp
    parallel/cub_call_cuda.cpp
    volume/access_cuda.cpp volume/brick_ranges_cuda.cu volume/parts_cuda.cu volume/range_cuda.cu
    surface/classify_cuda.cu surface/passes_cuda.cu
    share/shared_memory_cuda.cpp
    transfer/array_cuda.cpp transfer/ipc_cuda.cpp)
  list(JOIN CUBRICK_MACHINE_CODE , machine_code)
  set_source_files_properties(device/probe_cuda.cpp PROPERTIES COMPILE_DEFINITIONS
    "CUBRICK_MACHINE_CODE=${machine_code};CUBRICK_PORTABLE_CODE=${CUBRICK_PORTABLE_CODE}")
else()
  target_sources(cubrick-volumes PRIVATE no_cuda.cpp)
  set_source_files_properties(${shared_volume_sources} ${shared_sources} PROPERTIES LANGUAGE CXX)
endif()

if(CUBRICK_PROGRAMS)
  find_package(CLI11 REQUIRED)
  find_package(nlohmann_json REQUIRED)
  add_library(cubrick-commands STATIC
    cli/cert_commands.cpp cli/cert_options.cpp cli/commands.cpp cli/interruption.cpp cli/output_commands.cpp
    cli/picture_options.cpp cli/program.cpp cli/progress_bar.cpp cli/result.cpp cli/source.cpp cli/source_options.cpp)
  target_precompile_headers(cubrick-commands PRIVATE ${PROJECT_SOURCE_DIR}/cmake/common_headers.hpp)
  target_include_directories(cubrick-commands PUBLIC .)
  target_compile_definitions(cubrick-commands PRIVATE CUBRICK_VERSION="${PROJECT_VERSION}")
  target_link_libraries(cubrick-commands PUBLIC cubrick-whole fmt::fmt nlohmann_json::nlohmann_json PRIVATE CLI11::CLI11)
  add_executable(cubrick-cli cli/main.cpp)
  set_target_properties(cubrick-cli PROPERTIES OUTPUT_NAME cubrick)
  target_link_libraries(cubrick-cli PRIVATE cubrick-commands)
endif()

if(CUBRICK_MPI)
  add_subdirectory(mpi)
endif()

# Highway compiles these several times over.
set_source_files_properties(render/rays_cpu.cpp surface/classify_cpu.cpp surface/passes_cpu.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON)
# Vectors must not pass between functions of two instruction sets, and GCC inlines those only when it optimises.
set_source_files_properties(render/rays_cpu.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
  COMPILE_OPTIONS "$<$<CONFIG:Debug,>:-O1>;-Wno-psabi")
cubrick_unite_folders()
