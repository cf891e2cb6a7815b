# The libraries that tools/emulate-gpu puts in place of CUDA's. They have a folder to themselves, and are never installed.
pkg_check_modules(TrigaZstd REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(TrigaEmulatorBlas REQUIRED IMPORTED_TARGET openblas)

function(triga_add_emulated_library name)
  add_library(emulated_${name} SHARED ${ARGN})
  target_link_libraries(emulated_${name} PRIVATE triga_base CUDA::toolkit)
  # Optimised in every build type, since it interprets whole solvers.
  target_compile_options(emulated_${name} PRIVATE -O2)
  triga_enable_warnings(emulated_${name})
  set_target_properties(emulated_${name} PROPERTIES OUTPUT_NAME ${name} SOVERSION ${CUDAToolkit_VERSION_MAJOR}
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/emulator" UNITY_BUILD ${TRIGA_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)
endfunction()

triga_add_emulated_library(cudart
  ptx/arithmetic.cpp ptx/fat_binary.cpp ptx/interpreter.cpp ptx/parse.cpp ptx/shared_memory.cpp
  device/machine.cpp device/memory.cpp
  api/allocation.cpp api/copies.cpp api/devices.cpp api/launches.cpp api/streams.cpp)
target_link_libraries(emulated_cudart PRIVATE PkgConfig::TrigaZstd)
target_link_options(emulated_cudart PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/api/cudart.map")

triga_add_emulated_library(cublas api/cublas.cpp)
target_link_libraries(emulated_cublas PRIVATE emulated_cudart PkgConfig::TrigaEmulatorBlas)
file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/emulator/no-cublas/libcublas.so.${CUDAToolkit_VERSION_MAJOR}" CONTENT "")

add_custom_target(emulator)
add_dependencies(emulator emulated_cudart emulated_cublas)
