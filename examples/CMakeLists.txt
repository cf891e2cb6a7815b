add_executable(example-pi pi/main.cpp)
triga_add_kernels(example-pi pi/quadrature.hpp)
target_link_libraries(example-pi PRIVATE Triga::runtime)
triga_enable_warnings(example-pi)

add_executable(example-heat heat/main.cpp)
triga_add_kernels(example-heat heat/diffusion.hpp)
target_link_libraries(example-heat PRIVATE Triga::runtime)
triga_enable_warnings(example-heat)
