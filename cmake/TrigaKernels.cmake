# Derives the CPU loops, CUDA launchers and embedded OpenCL source from headers of kernel bodies.

# Kernels are optimised in every build type: unoptimised, they make debugging runs too slow to use.
set(TRIGA_KERNEL_OPTIONS -O3 -fno-trapping-math)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # These passes turn selections into masked stores, and the clearing of a few registers into a slow memset.
  list(APPEND TRIGA_KERNEL_OPTIONS -fno-thread-jumps -fno-tree-loop-distribute-patterns)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  # Gather instructions are slower than plain loads on AMD, and on Intel since its fix for Downfall.
  list(APPEND TRIGA_KERNEL_OPTIONS "-mtune-ctrl=^use_gather")
endif()

# Sets OUTPUT to the text of FILE as a C++ string literal that OpenCL C can compile. The headers of
# codelets/ that FILE itself includes come first.
function(triga_embed_opencl output file)
  file(STRINGS "${file}" parts REGEX "^#include \"codelets/")
  list(TRANSFORM parts REPLACE "^#include \"(.*)\"" "${PROJECT_SOURCE_DIR}/\\1")
  set(text "")
  foreach(part IN LISTS parts ITEMS "${file}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${part}")
    file(READ "${part}" part_text)
    string(APPEND text "${part_text}")
  endforeach()
  string(REGEX REPLACE "\n(#include |#pragma once|namespace |}  // namespace)[^\n]*" "\n" text "\n${text}")
  string(REGEX REPLACE "\nTRIGA_KERNEL\\([^;]*;" "\n" text "${text}")
  set(${output} "R\"triga(${text})triga\"" PARENT_SCOPE)
endfunction()

# triga_add_kernels(TARGET HEADER...) compiles the kernels that the headers declare into TARGET.
function(triga_add_kernels target)
  foreach(file IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH file OUTPUT_VARIABLE header)
    string(MAKE_C_IDENTIFIER "${file}" stem)
    set(stem "${CMAKE_CURRENT_BINARY_DIR}/kernels/${stem}")
    triga_embed_opencl(source "${header}")
    file(CONFIGURE OUTPUT "${stem}.cpp" @ONLY CONTENT [[
#include "runtime/kernel/define_cpu.hpp"
constexpr std::string_view embedded_source = @source@;
#include "@header@"
]])
    target_sources(${target} PRIVATE "${stem}.cpp")
    set_source_files_properties("${stem}.cpp" PROPERTIES COMPILE_OPTIONS "${TRIGA_KERNEL_OPTIONS}")
    if(TRIGA_WITH_CUDA)
      file(CONFIGURE OUTPUT "${stem}.cu" @ONLY CONTENT [[
#include "runtime/kernel/define_cuda.cuh"
#include "@header@"
]])
      target_sources(${target} PRIVATE "${stem}.cu")
    endif()
  endforeach()
endfunction()
