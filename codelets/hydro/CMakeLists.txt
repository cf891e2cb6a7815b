triga_add_library(hydro_codelets constants.cpp cycle.cpp lagrange_task.cpp remap_task.cpp stage_lists.cpp)
triga_add_kernels(triga_hydro_codelets lagrange_kernel.hpp remap_kernel.hpp survey_kernel.hpp)
target_link_libraries(triga_hydro_codelets PUBLIC Triga::stencil_codelets)
set_source_files_properties(lagrange_task.cpp remap_task.cpp PROPERTIES COMPILE_OPTIONS "${TRIGA_KERNEL_OPTIONS}")
