triga_add_test(direct_solver_test SOURCES factorisation_test.cpp LIBRARIES Triga::solve)
triga_add_ranks_test(direct_solver_test 3 "RandomSystems.*")
