triga_add_library(stencil_codelets fusion.cpp schedule.cpp stage_list.cpp)
target_link_libraries(triga_stencil_codelets PUBLIC Triga::runtime)
