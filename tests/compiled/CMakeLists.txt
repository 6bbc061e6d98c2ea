# Checks that need nvcc but no GPU.

add_library(cubrick-cache-operators OBJECT cache_operators.cu)
set_target_properties(cubrick-cache-operators PROPERTIES
  CUDA_PTX_COMPILATION ON CUDA_ARCHITECTURES ${CUBRICK_PORTABLE_CODE}-virtual)
target_link_libraries(cubrick-cache-operators PRIVATE cubrick::cubrick)
add_test(NAME CacheOperators.AppearInThePtx
         COMMAND ${CMAKE_COMMAND} -DPTX=$<TARGET_OBJECTS:cubrick-cache-operators> -P ${CMAKE_CURRENT_LIST_DIR}/cache_operators.cmake)

# The examples of the toolkit's manual, one after another. Its text becomes comments.
set(page ${PROJECT_SOURCE_DIR}/docs/toolkit.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
file(READ ${page} text)
string(REPLACE "```cpp" "*/" code "/*${text}*/\n")
string(REPLACE "```" "/*" code "${code}")
file(CONFIGURE OUTPUT toolkit_manual.cu CONTENT "@code@" @ONLY)
add_library(cubrick-manual OBJECT ${CMAKE_CURRENT_BINARY_DIR}/toolkit_manual.cu)
target_link_libraries(cubrick-manual PRIVATE cubrick::cubrick)
