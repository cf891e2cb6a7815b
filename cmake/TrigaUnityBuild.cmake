# Most of a source's compile time goes to the headers and templates that its neighbours use too. So the sources of
# one folder are compiled as one unit, and the standard headers only once.

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # At its default of 128 MB, g++ spends a fifth of its time on a unit collecting garbage. And code that is
  # position-independent would not be inlined, in case another library replaced it.
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:--param=ggc-min-heapsize=524288;-fno-semantic-interposition>")
endif()

if(TRIGA_UNITY_BUILD)
  file(CONFIGURE OUTPUT standard_headers.cpp CONTENT "")
  add_library(triga_standard_headers OBJECT "${PROJECT_BINARY_DIR}/standard_headers.cpp")
  target_link_libraries(triga_standard_headers PRIVATE triga_base)
  triga_enable_warnings(triga_standard_headers)
  target_precompile_headers(triga_standard_headers PRIVATE <algorithm> <array> <atomic> <bit> <chrono> <cmath>
    <cstring> <filesystem> <functional> <map> <memory> <mutex> <numeric> <optional> <set> <span> <string> <vector>
    <fmt/format.h>)
endif()

function(triga_group_sources target)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    get_source_file_property(options "${source}" COMPILE_OPTIONS)
    if(options)
      # CMake compiles it alone, and its options may not suit the precompiled header.
      set_source_files_properties("${source}" PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
    else()
      cmake_path(GET source PARENT_PATH folder)
      cmake_path(GET folder FILENAME group)
      set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  # Unoptimised code cannot use a header that was precompiled with optimisation.
  get_target_property(options ${target} COMPILE_OPTIONS)
  if(NOT options MATCHES "-O0")
    target_precompile_headers(${target} REUSE_FROM triga_standard_headers)
    # CMake would give a program -fPIE, with which g++ refuses a header that was precompiled with -fPIC.
    get_target_property(type ${target} TYPE)
    if(type STREQUAL EXECUTABLE)
      set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
      target_compile_options(${target} PRIVATE -fPIC)
    endif()
  endif()
endfunction()

# Takes effect at the end of the current folder, once TARGET has all its sources and options.
function(triga_compile_by_folder target)
  if(TRIGA_UNITY_BUILD)
    cmake_language(EVAL CODE "cmake_language(DEFER CALL triga_group_sources ${target})")
  endif()
endfunction()
