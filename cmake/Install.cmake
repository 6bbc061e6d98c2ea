# `cmake --install`: the library, its headers and the command line, for find_package and pkg-config.
include(CMakePackageConfigHelpers)

if(BUILD_SHARED_LIBS AND CUBRICK_TESTS)
  install(CODE [[message(FATAL_ERROR "These programs call what only the tests' library exports: run `make build` first")]])
endif()

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/cubrick)
install(DIRECTORY include/cubrick TYPE INCLUDE)
install(TARGETS cubrick-shared EXPORT cubrick)
install(EXPORT cubrick NAMESPACE cubrick:: FILE cubrick-targets.cmake DESTINATION ${package_dir})
if(CUBRICK_PROGRAMS)
  install(TARGETS cubrick-cli)
endif()
if(CUBRICK_MPI)
  install(TARGETS cubrick-mpi-shared EXPORT cubrick-mpi)
  install(EXPORT cubrick-mpi NAMESPACE cubrick:: FILE cubrick-mpi-targets.cmake DESTINATION ${package_dir})
  if(CUBRICK_PROGRAMS)
    install(TARGETS cubrick-mpi-cli)
  endif()
endif()

configure_file(cmake/cubrick-config.cmake.in cubrick-config.cmake @ONLY)
write_basic_package_version_file(cubrick-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/cubrick-config.cmake ${PROJECT_BINARY_DIR}/cubrick-config-version.cmake
        DESTINATION ${package_dir})

cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR} OUTPUT_VARIABLE lib_to_include)
configure_file(cmake/cubrick.pc.in cubrick.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/cubrick.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
