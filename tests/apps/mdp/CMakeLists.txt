add_subdirectory(readers)

triga_add_test(mdp_solve_test
  SOURCES diamonds_test.cpp exact_solver.cpp gpu_tiles_test.cpp many_cores_test.cpp solve_test.cpp
  LIBRARIES Triga::mdp)
triga_add_ranks_test(mdp_solve_test 3 "RandomModels.*")
