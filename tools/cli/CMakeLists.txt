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
  commands/advect_command.cpp
  commands/advect_input_flags.cpp
  commands/catalogue.cpp
  commands/compare_command.cpp
  commands/comparison.cpp
  commands/decomposition_flags.cpp
  commands/devices_command.cpp
  commands/gemm_commands.cpp
  commands/gemm_flags.cpp
  commands/gemm_plan_command.cpp
  commands/hydro_command.cpp
  commands/main.cpp
  commands/mdp_command.cpp
  commands/model_commands.cpp
  commands/poisson_command.cpp
  commands/simulate_command.cpp
  commands/solve_command.cpp
  commands/solve_rehearsal.cpp)
target_link_libraries(triga PRIVATE Triga::mdp Triga::gemm Triga::advect Triga::solve Triga::poisson Triga::hydro
  Triga::krylov Triga::program)
set_source_files_properties(commands/catalogue.cpp PROPERTIES COMPILE_DEFINITIONS TRIGA_VERSION="${PROJECT_VERSION}")
# Nothing here is hot. But the linker keeps the first copy of an inline function that it meets, and gives it to the
# solvers too, so this may not go below -O2.
target_compile_options(triga_program PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O2>)
target_compile_options(triga PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O2>)
set_target_properties(triga PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
triga_enable_warnings(triga)
triga_compile_by_folder(triga)
# cuBLAS is too large to carry, and is looked for in the toolkit too.
set_property(TARGET triga APPEND PROPERTY INSTALL_RPATH "$ORIGIN/../lib/triga" ${CUDAToolkit_LIBRARY_DIR})
if(TARGET triga-simulator)
  add_dependencies(triga triga-simulator)
endif()
