# Stands in for the project when the tests make a wheel: it compiles nothing, and installs a finished build.
cmake_minimum_required(VERSION 3.25)
project(Prebuilt NONE)
add_custom_target(triga_python)
install(SCRIPT "$ENV{TRIGA_BUILD_DIR}/tools/python/cmake_install.cmake" COMPONENT python)
