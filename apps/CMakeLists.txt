add_subdirectory(formats)
add_subdirectory(gemm)
add_subdirectory(advect)
add_subdirectory(mdp)
