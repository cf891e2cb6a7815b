triga_add_library(advect_codelets fused.cpp plan.cpp stage_loops.cpp staged.cpp step.cpp)
triga_add_kernels(triga_advect_codelets stages.hpp upkeep.hpp)
target_link_libraries(triga_advect_codelets PUBLIC Triga::runtime)
set_source_files_properties(stage_loops.cpp PROPERTIES COMPILE_OPTIONS "${TRIGA_KERNEL_OPTIONS}")
