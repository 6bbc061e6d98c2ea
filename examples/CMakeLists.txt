find_package(fmt REQUIRED)

add_executable(cubrick-demo live_demo.cpp)
target_link_libraries(cubrick-demo PRIVATE cubrick::cubrick fmt::fmt)
