# Options for everything in this project. None of them reaches a project that links the library.

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CUDA_STANDARD 20) # nvcc has C++23 only from 13.3.
set(CMAKE_COMPILE_WARNING_AS_ERROR ${CUBRICK_WERROR})
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_program(CUBRICK_CCACHE ccache)
if(CUBRICK_CCACHE AND PROJECT_IS_TOP_LEVEL)
  # Without this setting it caches nothing that uses a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros ${CUBRICK_CCACHE})
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${CUBRICK_CCACHE})
endif()

# The back ends agree to the bit only if neither compiler fuses a multiply and an add on its own.
set(cxx_options -Wall -Wextra -Wshadow -ffp-contract=off)
set(cuda_options --fmad=false -Xfatbin=-compress-all -Xcompiler=-Wall,-Wextra,-ffp-contract=off)
if(CUBRICK_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  list(APPEND cxx_options ${sanitizers} -O1 -g1 -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS)
  add_link_options(${sanitizers})
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${cxx_options}>" "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_options}>")

# Under CUBRICK_UNITY, has each folder of this directory's targets compiled as one source. Most of a short source's time
# goes into the templates that its neighbours use too.
function(cubrick_unite_folders)
  get_directory_property(targets BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cpp$")
    foreach(source IN LISTS sources)
      cmake_path(GET source PARENT_PATH folder)
      cmake_path(GET folder FILENAME folder)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP "${folder}_")
    endforeach()
    set_target_properties(${target} PROPERTIES UNITY_BUILD ${CUBRICK_UNITY} UNITY_BUILD_MODE GROUP)
  endforeach()
endfunction()
