pkg_check_modules(TrigaFormulas REQUIRED IMPORTED_TARGET GLOBAL muparser)

triga_add_library(poisson
  assemble.cpp boundary.cpp box.cpp contact.cpp exercise.cpp formula.cpp levels.cpp mesh.cpp problem.cpp
  read_mesh.cpp residual.cpp solution.cpp strips.cpp)
target_link_libraries(triga_poisson PUBLIC Triga::decomposition PRIVATE Triga::codelets PkgConfig::TrigaFormulas)
