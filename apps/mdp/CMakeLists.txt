add_subdirectory(readers)

triga_add_library(mdp
  bellman.cpp
  converge.cpp
  discounted.cpp
  examples.cpp
  exercise.cpp
  finite_horizon.cpp
  gathering.cpp
  graph/choice_graph.cpp
  graph/end_components.cpp
  graph/qualitative.cpp
  graph/quotient.cpp
  graph/rewrite.cpp
  graph/strong_components.cpp
  iterate.cpp
  krylov.cpp
  load.cpp
  migration.cpp
  model_builder.cpp
  rehearse.cpp
  shortest_path.cpp
  sliced_rows.cpp
  solve.cpp
  undiscounted.cpp
  write_solution.cpp)
target_link_libraries(triga_mdp PUBLIC Triga::runtime Triga::formats Triga::mdp_readers PRIVATE Triga::codelets Triga::krylov)
