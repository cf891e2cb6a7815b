find_package(CLI11 REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)

# What `triga` shares with users' programs: all that names no solver, and all that flags.hpp declares.
triga_add_library(program
  calibration_report.cpp
  completion.cpp
  execution.cpp
  flags.cpp
  forecasts.cpp
  invocation.cpp
  man_page.cpp
  named_files.cpp
  program.cpp
  recording.cpp
  report.cpp
  signals.cpp
  values.cpp)
target_link_libraries(triga_program PUBLIC Triga::report PRIVATE CLI11::CLI11)

add_executable(triga
  advect_command.cpp
  advect_input_flags.cpp
  catalogue.cpp
  compare_command.cpp
  comparison.cpp
  decomposition_flags.cpp
  devices_command.cpp
  gemm_commands.cpp
  gemm_flags.cpp
  gemm_plan_command.cpp
  hydro_command.cpp
  main.cpp
  mdp_command.cpp
  model_commands.cpp
  poisson_command.cpp
  simulate_command.cpp
  solve_command.cpp
  solve_rehearsal.cpp)
target_link_libraries(triga PRIVATE Triga::mdp Triga::gemm Triga::advect Triga::solve Triga::poisson Triga::hydro
  Triga::krylov Triga::program)
set_source_files_properties(catalogue.cpp PROPERTIES COMPILE_DEFINITIONS TRIGA_VERSION="${PROJECT_VERSION}")
# Nothing here is hot, and CLI11 is slow to optimise.
target_compile_options(triga_program PRIVATE -O0)
target_compile_options(triga PRIVATE -O0)
set_target_properties(triga PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
triga_enable_warnings(triga)
if(TARGET triga-simulator)
  add_dependencies(triga triga-simulator)
endif()
