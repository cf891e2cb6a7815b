triga_add_library(advect_codelets fused.cpp march.cpp plan.cpp stage_loops.cpp step.cpp)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  target_sources(triga_advect_codelets PRIVATE interleaved/avx2.cpp interleaved/avx512.cpp interleaved/chain.cpp)
  # Only Highway's headers are used.
  find_path(TRIGA_HIGHWAY_INCLUDE_DIR hwy/highway.h REQUIRED)
  target_include_directories(triga_advect_codelets SYSTEM PRIVATE "${TRIGA_HIGHWAY_INCLUDE_DIR}")
endif()
triga_add_kernels(triga_advect_codelets auxiliary_kernels.hpp march_kernel.hpp)
target_link_libraries(triga_advect_codelets PUBLIC Triga::stencil_codelets)
set_source_files_properties(stage_loops.cpp interleaved/avx2.cpp interleaved/avx512.cpp
  PROPERTIES COMPILE_OPTIONS "${TRIGA_KERNEL_OPTIONS}")
