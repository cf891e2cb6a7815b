triga_add_library(codelets)
triga_add_kernels(triga_codelets
  dense/basis.hpp
  dense/tile_kernels.hpp
  dense/vector.hpp
  mdp/dense_sweep.hpp
  mdp/interval_sweep.hpp
  mdp/reshape.hpp
  mdp/sliced_sweep.hpp
  mdp/sparse_sweep.hpp
  solve/assembly.hpp
  solve/row_product.hpp)
target_link_libraries(triga_codelets PUBLIC Triga::runtime)

# The vendors' libraries are loaded when a worker first needs them, so only their headers are used here.
pkg_check_modules(TrigaBlas REQUIRED openblas clblast)
target_sources(triga_codelets PRIVATE dense/blas_buffers.cpp dense/gemm.cpp dense/openblas.cpp dense/shared_blas.cpp)
target_sources(triga_codelets PRIVATE dense/cublas.cpp dense/device_blas.cpp dense/device_matrix.cpp dense/host_blas.cpp dense/tile_blas.cpp)
target_include_directories(triga_codelets SYSTEM PRIVATE ${TrigaBlas_INCLUDE_DIRS}
  "$<$<BOOL:${TRIGA_WITH_CUDA}>:${CUDAToolkit_INCLUDE_DIRS}>")
target_compile_definitions(triga_codelets PRIVATE CL_TARGET_OPENCL_VERSION=120)

add_subdirectory(sparse)
add_subdirectory(stencil)
add_subdirectory(advect)
add_subdirectory(hydro)
