add_subdirectory(formats)
add_subdirectory(gemm)
add_subdirectory(mdp)
