# The Python package. pip builds it through pyproject.toml; any other build leaves it in python/triga.

if(TRIGA_TEST_PYTHON AND NOT Python_EXECUTABLE)
  set(Python_EXECUTABLE "${TRIGA_TEST_PYTHON}")
endif()
find_package(Python 3.11 COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -c "import pybind11; print(pybind11.get_include(), end='')"
  OUTPUT_VARIABLE pybind11_headers ERROR_QUIET)
if(NOT Python_FOUND OR NOT pybind11_headers)
  set(needs "needs Python 3.11 or later with its headers (python3-dev), and pybind11 in it")
  if(TRIGA_PYTHON)
    message(FATAL_ERROR "The Python package ${needs}")
  endif()
  message(WARNING "The Python package and its tests are left out: it ${needs}")
  return()
endif()

Python_add_library(triga_python MODULE WITH_SOABI
  advect_binding.cpp gemm_binding.cpp hydro_binding.cpp mdp_binding.cpp module.cpp solve_binding.cpp)
triga_enable_warnings(triga_python)
triga_compile_by_folder(triga_python)
target_link_libraries(triga_python PRIVATE Triga::advect Triga::codelets Triga::gemm Triga::hydro Triga::mdp Triga::solve)
target_include_directories(triga_python SYSTEM PRIVATE "${pybind11_headers}")
target_compile_definitions(triga_python PRIVATE TRIGA_VERSION="${PROJECT_VERSION}")
# It only passes arguments on, and compiles much faster so.
target_compile_options(triga_python PRIVATE -O1)
file(CONFIGURE OUTPUT exports.map CONTENT "{ global: PyInit_*; local: *; };\n")
target_link_options(triga_python PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map")
set(package "${PROJECT_BINARY_DIR}/python/triga")
set_target_properties(triga_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY "${package}"
  CXX_VISIBILITY_PRESET hidden)
set_property(TARGET triga_python APPEND PROPERTY INSTALL_RPATH "$ORIGIN/lib/triga" ${CUDAToolkit_LIBRARY_DIR})

file(MAKE_DIRECTORY "${package}")
file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/triga" triga/*.py* triga/py.typed)
foreach(name IN LISTS sources)
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/triga/${name}" "${package}/${name}" SYMBOLIC)
endforeach()

# Only a wheel installs this component. Its folder triga/ is laid out like an installation.
set(in_wheel COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS triga_python DESTINATION triga ${in_wheel})
install(TARGETS triga DESTINATION triga/bin ${in_wheel})
install(FILES _triga_command.py DESTINATION . ${in_wheel})
triga_install_private_libraries(DESTINATION triga/lib/triga ${in_wheel})
triga_install_private_notices(triga/share/doc ${in_wheel})
install(FILES "${PROJECT_SOURCE_DIR}/docs/licences.md" DESTINATION triga/share/doc ${in_wheel})
file(GLOB pybind11_licence "${pybind11_headers}/../../pybind11-*.dist-info/licenses/LICENSE")
install(FILES ${pybind11_licence} DESTINATION triga/share/doc/pybind11 ${in_wheel})
