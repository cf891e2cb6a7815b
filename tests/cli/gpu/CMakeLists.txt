# What the tests of this folder run besides triga.
add_executable(temporaries-test temporaries.cpp)
target_link_libraries(temporaries-test PRIVATE Triga::codelets)
triga_enable_warnings(temporaries-test)

add_library(opencl-disguise MODULE opencl_disguise.cpp)
target_link_libraries(opencl-disguise PRIVATE triga_base OpenCL::OpenCL ${CMAKE_DL_LIBS})
target_compile_definitions(opencl-disguise PRIVATE CL_TARGET_OPENCL_VERSION=120)
triga_enable_warnings(opencl-disguise)

set_target_properties(temporaries-test opencl-disguise PROPERTIES PREFIX ""
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}" LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
