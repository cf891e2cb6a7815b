# Compiler settings, and the function that declares a folder's library.

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
else()
  # A parent that names no build type still wants fast solvers.
  add_compile_options("$<$<CONFIG:>:-O3;-DNDEBUG>")
endif()

find_program(TRIGA_CCACHE ccache)
if(TRIGA_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # Without these, ccache passes over every source that uses the precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros "${TRIGA_CCACHE}")
  set(CMAKE_CUDA_COMPILER_LAUNCHER "${TRIGA_CCACHE}")
endif()
if(PROJECT_IS_TOP_LEVEL)
  list(PREPEND CMAKE_CUDA_COMPILER_LAUNCHER "${PROJECT_SOURCE_DIR}/tools/setup/keep-ptxas-report")
endif()

find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)

# What every user of Triga's headers needs. Contraction would make results depend on the device.
add_library(triga_base INTERFACE)
target_include_directories(triga_base INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>"
  "$<INSTALL_INTERFACE:include/triga>")
target_compile_features(triga_base INTERFACE cxx_std_20)
target_compile_options(triga_base INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off;-fno-math-errno;-fopenmp-simd>")
target_link_libraries(triga_base INTERFACE fmt::fmt)
if(TRIGA_SANITIZE)
  target_compile_options(triga_base INTERFACE
    "$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=${TRIGA_SANITIZE};-fno-sanitize-recover=all;-fno-omit-frame-pointer>")
  target_link_options(triga_base INTERFACE "-fsanitize=${TRIGA_SANITIZE}")
endif()

function(triga_enable_warnings target)
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow;-Wno-missing-field-initializers>"
    # g++ takes every source of a unit for a header.
    "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>"
    "$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<BOOL:${TRIGA_WERROR}>>:-Werror>")
  # g++ 12 sees overlapping copies in ordinary string concatenation (GCC bug 105329).
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict>")
  endif()
endfunction()

include(TrigaUnityBuild)

# triga_add_library(NAME SOURCE...) declares triga_NAME, also known as Triga::NAME, and installs it.
function(triga_add_library name)
  add_library(triga_${name} STATIC ${ARGN})
  add_library(Triga::${name} ALIAS triga_${name})
  target_link_libraries(triga_${name} PUBLIC triga_base)
  triga_enable_warnings(triga_${name})
  triga_compile_by_folder(triga_${name})
  triga_export(triga_${name} ${name})
endfunction()
