find_package(CLI11 REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)

add_executable(triga
  advect_command.cpp
  compare_command.cpp
  comparison.cpp
  decomposition_flags.cpp
  devices_command.cpp
  flags.cpp
  forecasts.cpp
  gemm_commands.cpp
  hydro_command.cpp
  invocation.cpp
  main.cpp
  mdp_command.cpp
  model_commands.cpp
  poisson_command.cpp
  recording.cpp
  report.cpp
  signals.cpp
  simulate_command.cpp
  solve_command.cpp
  solve_rehearsal.cpp)
target_link_libraries(triga PRIVATE Triga::mdp Triga::gemm Triga::advect Triga::solve Triga::poisson Triga::hydro
  Triga::krylov Triga::report CLI11::CLI11 nlohmann_json::nlohmann_json)
set_source_files_properties(flags.cpp PROPERTIES COMPILE_DEFINITIONS TRIGA_VERSION="${PROJECT_VERSION}")
# Nothing here is hot, and CLI11 is slow to optimise.
target_compile_options(triga PRIVATE -O0)
set_target_properties(triga PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
triga_enable_warnings(triga)
if(TARGET triga-simulator)
  add_dependencies(triga triga-simulator)
endif()
