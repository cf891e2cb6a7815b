# Finds StarPU with MPI and OpenCL, and turns CUDA on if StarPU has it.

if(DEFINED ENV{TRIGA_STARPU})
  list(PREPEND CMAKE_PREFIX_PATH "$ENV{TRIGA_STARPU}")
endif()
pkg_check_modules(STARPU starpumpi-1.4)
if(NOT STARPU_FOUND)
  message(FATAL_ERROR "StarPU 1.4 with MPI was not found. Add its prefix to CMAKE_PREFIX_PATH; "
    "tools/setup/starpu builds one and prints the prefix.")
endif()
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
find_package(OpenCL REQUIRED)
find_package(Threads REQUIRED)

# The .pc file's other flags hold a quoted definition that does not survive a shell.
add_library(triga_starpu INTERFACE)
target_include_directories(triga_starpu SYSTEM INTERFACE ${STARPU_INCLUDE_DIRS})
target_compile_definitions(triga_starpu INTERFACE CL_TARGET_OPENCL_VERSION=120)
target_link_libraries(triga_starpu INTERFACE ${STARPU_LINK_LIBRARIES} MPI::MPI_CXX OpenCL::OpenCL Threads::Threads)

find_file(TRIGA_STARPU_CONFIG starpu_config.h PATHS ${STARPU_INCLUDE_DIRS} NO_DEFAULT_PATH NO_CACHE REQUIRED)
file(STRINGS "${TRIGA_STARPU_CONFIG}" starpu_features REGEX "^#define STARPU_USE_(CUDA|OPENCL) ")
if(NOT starpu_features MATCHES "STARPU_USE_OPENCL")
  message(FATAL_ERROR "This StarPU was built without OpenCL; tools/setup/starpu builds one with it.")
endif()

set(TRIGA_WITH_CUDA OFF)
if(starpu_features MATCHES "STARPU_USE_CUDA")
  find_package(CUDAToolkit REQUIRED)
  set(CMAKE_CUDA_COMPILER "${CUDAToolkit_NVCC_EXECUTABLE}" CACHE FILEPATH "The CUDA compiler")
  # Newer GPUs compile the embedded PTX when they first meet it.
  set(CMAKE_CUDA_ARCHITECTURES "75-virtual;80-real;90-real" CACHE STRING "GPU generations to compile for")
  set(CMAKE_CUDA_STANDARD 20)
  set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
  enable_language(CUDA)
  # CMake knows this flag only from 3.25.2.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  set(TRIGA_WITH_CUDA ON)
  target_link_libraries(triga_starpu INTERFACE CUDA::cudart)
  target_compile_definitions(triga_base INTERFACE TRIGA_WITH_CUDA)
  target_compile_options(triga_base INTERFACE "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false>")
endif()
