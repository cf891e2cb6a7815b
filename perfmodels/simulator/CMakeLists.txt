# SimGrid loads a copy of this module for each rank. It has a StarPU and an MPI of its own, so it links nothing
# else of Triga.
find_path(TRIGA_SMPI_HEADERS smpi/smpi.h REQUIRED)
find_library(TRIGA_SIMGRID simgrid REQUIRED)
find_library(TRIGA_SIMGRID_STARPU libstarpu-1.4.a HINTS "${TRIGA_STARPU_SIMGRID}" PATH_SUFFIXES lib lib64 REQUIRED)
find_library(TRIGA_SIMGRID_STARPU_MPI libstarpumpi-1.4.a HINTS "${TRIGA_STARPU_SIMGRID}" PATH_SUFFIXES lib lib64 REQUIRED)

add_library(triga-simulator MODULE replay.cpp)
target_compile_features(triga-simulator PRIVATE cxx_std_20)
target_compile_definitions(triga-simulator PRIVATE CL_TARGET_OPENCL_VERSION=120)
target_compile_options(triga-simulator PRIVATE -fopenmp-simd)
target_include_directories(triga-simulator PRIVATE "${PROJECT_SOURCE_DIR}")
target_include_directories(triga-simulator SYSTEM PRIVATE
  "${TRIGA_STARPU_SIMGRID}/include/starpu/1.4" "${TRIGA_SMPI_HEADERS}/smpi")
target_link_libraries(triga-simulator PRIVATE
  "${TRIGA_SIMGRID_STARPU_MPI}" "${TRIGA_SIMGRID_STARPU}" "${TRIGA_SIMGRID}" OpenCL::OpenCL Threads::Threads)
set_target_properties(triga-simulator PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
triga_enable_warnings(triga-simulator)
