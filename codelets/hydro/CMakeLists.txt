triga_add_library(hydro_codelets cycle.cpp lagrange_task.cpp remap_task.cpp)
triga_add_kernels(triga_hydro_codelets distortion.hpp lagrange.hpp remap.hpp)
target_link_libraries(triga_hydro_codelets PUBLIC Triga::runtime)
