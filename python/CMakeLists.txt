find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(fmt REQUIRED)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind 3 CONFIG REQUIRED)

nanobind_add_module(_core NB_SUPPRESS_WARNINGS
  core/bricks.cpp core/certificates.cpp core/devices.cpp core/extraction.cpp core/hash_maps.cpp core/live_volumes.cpp
  core/loans.cpp core/module.cpp core/volumes.cpp)
target_compile_options(nanobind-static PRIVATE -w)
target_include_directories(_core PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(_core PRIVATE CUBRICK_VERSION="${PROJECT_VERSION}")
target_precompile_headers(_core PRIVATE ${PROJECT_SOURCE_DIR}/cmake/common_headers.hpp core/bridge.hpp)
target_link_libraries(_core PRIVATE cubrick-whole fmt::fmt)
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL) # Its CUDA runtime must not meet PyTorch's.

# The build tree has the whole package, for PYTHONPATH.
set(package ${CMAKE_CURRENT_BINARY_DIR}/cubrick)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_LIST_DIR}/cubrick cubrick/*.py cubrick/py.typed)
foreach(module IN LISTS modules)
  file(CREATE_LINK ${CMAKE_CURRENT_LIST_DIR}/cubrick/${module} ${package}/${module} SYMBOLIC)
endforeach()
nanobind_add_stub(cubrick-stub MODULE _core OUTPUT ${package}/_core.pyi PYTHON_PATH ${package} DEPENDS _core)

if(SKBUILD)
  install(TARGETS _core LIBRARY DESTINATION cubrick COMPONENT python)
  install(FILES ${package}/_core.pyi DESTINATION cubrick COMPONENT python)
  install(TARGETS cubrick-cli RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
endif()

cubrick_unite_folders()
