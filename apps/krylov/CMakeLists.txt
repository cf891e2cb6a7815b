triga_add_library(krylov algebra.cpp basis.cpp exercise.cpp methods.cpp)
target_link_libraries(triga_krylov PUBLIC Triga::runtime PRIVATE Triga::codelets)
