// Calls each solver's library, and prints a line for each. Its arguments are the files A, B and C = A B.

#include <fmt/core.h>

#include "apps/advect/examples.hpp"
#include "apps/advect/solve.hpp"
#include "apps/gemm/multiply.hpp"
#include "apps/hydro/read_problem.hpp"
#include "apps/hydro/solve.hpp"
#include "apps/mdp/load.hpp"
#include "apps/mdp/solve.hpp"
#include "apps/solve/examples.hpp"
#include "apps/solve/factorisation.hpp"

int main(int /*count*/, char** words) {
  using namespace triga;
  Runtime runtime;
  const mdp::Model forest = mdp::load(runtime, mdp::Example{.states = 3});
  fmt::print("mdp {}\n", mdp::solve(runtime, forest, {.discount = 0.96}).initial_value);

  gemm::multiply(runtime, {.a = words[1], .b = words[2]}, {.path = words[3]});

  const advect::Result carried = advect::solve(runtime, advect::make_example("waves").problem, {.steps = 2});
  fmt::print("advect {}\n", carried.tracers.at(0).mass_change);

  solve::Factorisation factor(runtime, solve::example_matrix("poisson", 2));
  fmt::print("solve {}\n", factor.solve(std::vector<double>(8, 1)).x.at(0));

  const hydro::Result blast =
      hydro::solve(runtime, hydro::make_example("sedov", Index3{4, 4, 4}), {.max_cycles = 3});
  fmt::print("cycles {}\nhydro {}\n", blast.cycles, blast.energy_change);
}
