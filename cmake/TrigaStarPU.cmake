# Finds or builds StarPU with MPI and OpenCL, and turns CUDA on if StarPU has it.

option(TRIGA_BUILD_STARPU "Build StarPU into the per-user cache if none is found" ON)

if(DEFINED ENV{TRIGA_STARPU})
  list(PREPEND CMAKE_PREFIX_PATH "$ENV{TRIGA_STARPU}")
endif()
pkg_check_modules(TrigaStarPU QUIET starpumpi-1.4)
if(NOT TrigaStarPU_FOUND)
  # Whatever else is missing is named now, and not after StarPU's minutes.
  execute_process(COMMAND "${PROJECT_SOURCE_DIR}/tools/setup/packages" --missing build
    OUTPUT_VARIABLE missing OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(missing)
    message(STATUS "Triga: if a dependency is not found below, run: sudo apt-get install ${missing}")
  endif()
endif()
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
find_package(OpenCL REQUIRED)
find_package(Threads REQUIRED)

if(NOT TrigaStarPU_FOUND AND TRIGA_BUILD_STARPU)
  set(variant "")
  # pip is building a wheel, which may be passed on.
  if(SKBUILD)
    set(variant without-fxt)
  endif()
  execute_process(COMMAND "${PROJECT_SOURCE_DIR}/tools/setup/starpu" ${variant}
    OUTPUT_VARIABLE starpu_prefix OUTPUT_STRIP_TRAILING_WHITESPACE)
  list(PREPEND CMAKE_PREFIX_PATH ${starpu_prefix})
  pkg_check_modules(TrigaStarPU QUIET starpumpi-1.4)
endif()
if(NOT TrigaStarPU_FOUND)
  message(FATAL_ERROR "StarPU 1.4 with MPI was not found. Set TRIGA_STARPU in the environment to the prefix of one, "
    "or run ${PROJECT_SOURCE_DIR}/tools/setup/starpu, which builds one and prints its prefix.")
endif()

# Ours lives in a cache that may be deleted, so an installation carries a copy. Anyone else's stays where it is.
if(EXISTS "${TrigaStarPU_PREFIX}/complete")
  set(starpu_libraries ${TrigaStarPU_LINK_LIBRARIES})
  list(FILTER starpu_libraries INCLUDE REGEX "/libstarpu[^/]*$")
  set_property(GLOBAL APPEND PROPERTY TRIGA_PRIVATE_LIBRARIES ${starpu_libraries})
elseif(NOT TrigaStarPU_PREFIX STREQUAL /usr)
  list(APPEND CMAKE_INSTALL_RPATH "${TrigaStarPU_LIBDIR}")
endif()

# The .pc file's other flags hold a quoted definition that does not survive a shell.
add_library(triga_starpu INTERFACE)
target_include_directories(triga_starpu SYSTEM INTERFACE ${TrigaStarPU_INCLUDE_DIRS})
target_compile_definitions(triga_starpu INTERFACE CL_TARGET_OPENCL_VERSION=120)
target_link_libraries(triga_starpu INTERFACE ${TrigaStarPU_LINK_LIBRARIES} MPI::MPI_CXX OpenCL::OpenCL Threads::Threads)

find_file(TRIGA_STARPU_CONFIG starpu_config.h PATHS ${TrigaStarPU_INCLUDE_DIRS} NO_DEFAULT_PATH NO_CACHE REQUIRED)
file(STRINGS "${TRIGA_STARPU_CONFIG}" starpu_features REGEX "^#define STARPU_USE_(CUDA|OPENCL) ")
if(NOT starpu_features MATCHES "STARPU_USE_OPENCL")
  message(FATAL_ERROR "This StarPU was built without OpenCL; tools/setup/starpu builds one with it.")
endif()

set(TRIGA_WITH_CUDA OFF)
set(triga_nvcc "")
if(starpu_features MATCHES "STARPU_USE_CUDA")
  if(NOT CUDAToolkit_ROOT AND NOT DEFINED ENV{CUDAToolkit_ROOT} AND EXISTS "$ENV{CUDA_HOME}/bin/nvcc")
    set(CUDAToolkit_ROOT "$ENV{CUDA_HOME}")
  endif()
  find_package(CUDAToolkit REQUIRED)
  if(NOT CMAKE_CUDA_COMPILER)
    set(CMAKE_CUDA_COMPILER "${CUDAToolkit_NVCC_EXECUTABLE}")
  endif()
  set(triga_nvcc "${CMAKE_CUDA_COMPILER}")
  if(NOT CMAKE_CUDA_ARCHITECTURES)
    # Newer GPUs compile the embedded PTX when they first meet it.
    set(CMAKE_CUDA_ARCHITECTURES 75-virtual 80-real 90-real)
  endif()
  set(CMAKE_CUDA_STANDARD 20)
  set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
  enable_language(CUDA)
  # CMake knows this flag only from 3.25.2.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  set(TRIGA_WITH_CUDA ON)
  target_link_libraries(triga_starpu INTERFACE CUDA::cudart)
  # With its own copy, an installation starts on a machine that has no CUDA.
  get_target_property(cudart CUDA::cudart LOCATION)
  set_property(GLOBAL APPEND PROPERTY TRIGA_PRIVATE_LIBRARIES "${cudart}")
  target_compile_definitions(triga_base INTERFACE "$<BUILD_INTERFACE:TRIGA_WITH_CUDA>")
  target_compile_options(triga_base INTERFACE "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false>")
endif()
