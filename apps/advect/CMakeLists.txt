triga_add_library(advect
  blocking.cpp
  examples.cpp
  exercise.cpp
  input_digest.cpp
  load.cpp
  measure.cpp
  plot.cpp
  problem.cpp
  result_file.cpp
  solve.cpp
  stability.cpp
  stepper.cpp
  winds.cpp)
target_link_libraries(triga_advect PUBLIC Triga::runtime Triga::field_formats PRIVATE Triga::advect_codelets)
add_subdirectory(readers)
