find_package(fcl REQUIRED)
find_package(ompl REQUIRED)
find_library(OMPL_LIBRARY ompl REQUIRED) # Its CMake package also lists libraries that Debian does not install with it.
find_package(Qhull REQUIRED)
find_package(yaml-cpp REQUIRED)
add_compile_options(-Wno-cpp) # OctoMap, which FCL uses, includes <ciso646>.

add_library(cubrick-fcl-world STATIC fcl_world.cpp)
target_include_directories(cubrick-fcl-world INTERFACE .)
target_link_libraries(cubrick-fcl-world PUBLIC cubrick::cubrick PRIVATE fcl Qhull::qhull_r)

add_executable(cubrick-plan plan.cpp)
target_include_directories(cubrick-plan SYSTEM PRIVATE ${OMPL_INCLUDE_DIRS})
target_link_libraries(cubrick-plan PRIVATE cubrick-fcl-world fmt::fmt ${OMPL_LIBRARY} yaml-cpp)
