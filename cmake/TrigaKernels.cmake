# Derives the CPU loops, CUDA launchers and embedded OpenCL source from headers of kernel bodies.

# Says where Triga's headers are, and which nvcc, if any, compiles for which GPUs. These are global properties
# because any folder of any project may add kernels.
function(triga_prepare_kernels headers nvcc architectures)
  set_property(GLOBAL PROPERTY TRIGA_HEADERS "${headers}")
  set_property(GLOBAL PROPERTY TRIGA_NVCC "${nvcc}")
  set_property(GLOBAL PROPERTY TRIGA_CUDA_ARCHITECTURES "${architectures}")

  # Kernels are optimised in every build type: unoptimised, they make debugging runs too slow to use.
  set(options -O3 -fno-trapping-math)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # These passes turn selections into masked stores, and the clearing of a few registers into a slow memset.
    list(APPEND options -fno-thread-jumps -fno-tree-loop-distribute-patterns)
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    # Gather instructions are slower than plain loads on AMD, and on Intel since its fix for Downfall.
    list(APPEND options "-mtune-ctrl=^use_gather")
  endif()
  set_property(GLOBAL PROPERTY TRIGA_KERNEL_OPTIONS "${options}")
  set(TRIGA_KERNEL_OPTIONS "${options}" PARENT_SCOPE)
endfunction()

# Sets OUTPUT to the text of FILE as a C++ string literal that OpenCL C can compile. The headers that FILE itself
# includes come first, if they are in codelets/, or are found from its folder or its project's root.
function(triga_embed_opencl output file)
  get_property(headers GLOBAL PROPERTY TRIGA_HEADERS)
  cmake_path(GET file PARENT_PATH folder)
  file(STRINGS "${file}" includes REGEX "^#include \"")
  list(TRANSFORM includes REPLACE "^#include \"([^\"]*)\".*" "\\1")
  list(FILTER includes EXCLUDE REGEX "^runtime/")
  set(parts "")
  foreach(name IN LISTS includes)
    foreach(root IN ITEMS "${folder}" "${PROJECT_SOURCE_DIR}" "${headers}")
      if(EXISTS "${root}/${name}")
        list(APPEND parts "${root}/${name}")
        break()
      endif()
    endforeach()
  endforeach()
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

# Another project need not have enabled CUDA, and a function cannot do that for it, so this calls nvcc itself.
function(triga_compile_with_nvcc target source)
  get_property(nvcc GLOBAL PROPERTY TRIGA_NVCC)
  get_property(architectures GLOBAL PROPERTY TRIGA_CUDA_ARCHITECTURES)
  if(CMAKE_CUDA_ARCHITECTURES)
    set(architectures ${CMAKE_CUDA_ARCHITECTURES})
  endif()
  list(TRANSFORM architectures REPLACE "^([0-9]+[a-z]?)-real$" "-gencode=arch=compute_\\1,code=sm_\\1")
  list(TRANSFORM architectures REPLACE "^([0-9]+[a-z]?)-virtual$" "-gencode=arch=compute_\\1,code=compute_\\1")
  list(TRANSFORM architectures REPLACE "^([0-9]+[a-z]?)$"
    "-gencode=arch=compute_\\1,code=sm_\\1;-gencode=arch=compute_\\1,code=compute_\\1")
  list(TRANSFORM architectures REPLACE "^(native|all|all-major)$" "-arch=\\1")
  if(CMAKE_CUDA_HOST_COMPILER)
    list(APPEND nvcc "-ccbin=${CMAKE_CUDA_HOST_COMPILER}")
  endif()
  # Naming the compiler's own folders would change the order in which it searches them.
  set(folders "$<FILTER:$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>,EXCLUDE,^(/usr/include)?$>")
  set(definitions "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>")
  set(object "${source}.${target}.o")
  add_custom_command(OUTPUT "${object}" DEPENDS "${source}" DEPFILE "${object}.d" COMMAND_EXPAND_LISTS VERBATIM
    COMMAND ${nvcc} -std=c++20 -O3 --fmad=false -Xcompiler=-fPIC ${architectures} "-I$<JOIN:${folders},;-I>"
      "$<$<BOOL:${definitions}>:-D$<JOIN:${definitions},;-D>>" -MD -MF "${object}.d" -c "${source}" -o "${object}")
  target_sources(${target} PRIVATE "${object}")
endfunction()

function(triga_write_cuda_source path includes)
  file(CONFIGURE OUTPUT "${path}" @ONLY CONTENT "#include \"runtime/kernel/define_cuda.cuh\"\n@includes@")
endfunction()

# triga_add_kernels(TARGET HEADER...) compiles the kernels that the headers declare into TARGET. Call it in the
# folder that declares TARGET.
function(triga_add_kernels target)
  get_property(options GLOBAL PROPERTY TRIGA_KERNEL_OPTIONS)
  get_property(nvcc GLOBAL PROPERTY TRIGA_NVCC)
  set(own_includes "")
  foreach(file IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH file OUTPUT_VARIABLE header)
    if(NOT EXISTS "${header}")
      message(FATAL_ERROR "triga_add_kernels: there is no ${header}")
    endif()
    string(MAKE_C_IDENTIFIER "${file}" stem)
    set(stem "${CMAKE_CURRENT_BINARY_DIR}/kernels/${stem}")
    triga_embed_opencl(source "${header}")
    file(CONFIGURE OUTPUT "${stem}.cpp" @ONLY CONTENT [[
#include "runtime/kernel/define_cpu.hpp"
constexpr std::string_view embedded_source = @source@;
#include "@header@"
]])
    target_sources(${target} PRIVATE "${stem}.cpp")
    set_source_files_properties("${stem}.cpp" PROPERTIES COMPILE_OPTIONS "${options}" SKIP_PRECOMPILE_HEADERS ON)
    if(nvcc AND PROJECT_NAME STREQUAL "Triga")
      string(APPEND own_includes "#include \"${header}\"\n")
    elseif(nvcc)
      triga_write_cuda_source("${stem}.cu" "#include \"${header}\"\n")
      set_source_files_properties("${stem}.cpp" PROPERTIES COMPILE_DEFINITIONS TRIGA_WITH_CUDA)
      triga_compile_with_nvcc(${target} "${stem}.cu")
    endif()
  endforeach()
  # nvcc takes seconds even for an empty source. Another project's headers may not fit into one.
  if(own_includes)
    triga_write_cuda_source("${stem}.cu" "${own_includes}")
    target_sources(${target} PRIVATE "${stem}.cu")
  endif()
endfunction()
