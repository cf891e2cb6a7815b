triga_add_test(codelets_test SOURCES device_matrix_test.cpp LIBRARIES Triga::codelets)
