triga_add_library(advect_codelets fused.cpp plan.cpp stage_loops.cpp staged.cpp step.cpp)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  target_sources(triga_advect_codelets PRIVATE interleaved/avx2.cpp interleaved/avx512.cpp interleaved/chain.cpp)
  # Only Highway's headers are used.
  find_path(TRIGA_HIGHWAY_INCLUDE_DIR hwy/highway.h REQUIRED)
  target_include_directories(triga_advect_codelets SYSTEM PRIVATE "${TRIGA_HIGHWAY_INCLUDE_DIR}")
endif()
triga_add_kernels(triga_advect_codelets stages.hpp auxiliary_kernels.hpp)
target_link_libraries(triga_advect_codelets PUBLIC Triga::runtime)
set_source_files_properties(stage_loops.cpp interleaved/avx2.cpp interleaved/avx512.cpp
  PROPERTIES COMPILE_OPTIONS "${TRIGA_KERNEL_OPTIONS}")
