triga_add_library(dense speeds.cpp)
target_link_libraries(triga_dense PUBLIC Triga::codelets)
