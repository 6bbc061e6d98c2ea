add_library(cubrick-mpi STATIC
  distributed_volume.cpp ghosts.cpp group.cpp layout.cpp mesh_output.cpp mesh_share.cpp placement.cpp seams.cpp
  shared_file.cpp values.cpp weld.cpp)
add_library(cubrick::mpi ALIAS cubrick-mpi)
target_include_directories(cubrick-mpi PRIVATE ..)
target_precompile_headers(cubrick-mpi PRIVATE ${PROJECT_SOURCE_DIR}/cmake/common_headers.hpp)
target_link_libraries(cubrick-mpi PUBLIC cubrick-whole MPI::MPI_CXX PRIVATE fmt::fmt)

# It calls what the installed core hides, so it holds a core of its own.
if(CUBRICK_INSTALL)
  cubrick_add_installed(cubrick-mpi-shared cubrick-mpi mpi $<TARGET_OBJECTS:cubrick-mpi>)
  target_link_libraries(cubrick-mpi-shared PUBLIC MPI::MPI_CXX)
endif()

if(CUBRICK_PROGRAMS)
  add_executable(cubrick-mpi-cli ../cli/mpi_main.cpp)
  set_target_properties(cubrick-mpi-cli PROPERTIES OUTPUT_NAME cubrick-mpi)
  target_link_libraries(cubrick-mpi-cli PRIVATE cubrick-commands cubrick::mpi)
endif()

cubrick_unite_folders()
