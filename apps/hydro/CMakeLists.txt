find_package(tomlplusplus 3.3 REQUIRED)

# The built-in problems are the files that users can copy.
set(examples "")
foreach(name sedov sod noh)
  set(file "${PROJECT_SOURCE_DIR}/examples/hydro/${name}.toml")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
  file(READ "${file}" text)
  string(APPEND examples "{\"${name}\", R\"toml(${text})toml\"},\n")
endforeach()
file(CONFIGURE OUTPUT hydro_examples.inc CONTENT "@examples@" @ONLY)

triga_add_library(hydro
  ball_volume.cpp
  density_map.cpp
  exact.cpp
  examples.cpp
  exercise.cpp
  feathering.cpp
  fingerprint.cpp
  footprint.cpp
  initial_gas.cpp
  initial_state.cpp
  mesh.cpp
  plot.cpp
  read_problem.cpp
  result_file.cpp
  snapshot.cpp
  solve.cpp
  stepper.cpp
  survey.cpp
  toml_nesting.cpp)
target_include_directories(triga_hydro PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(triga_hydro PUBLIC Triga::runtime Triga::field_formats
  PRIVATE Triga::hydro_codelets tomlplusplus::tomlplusplus)
