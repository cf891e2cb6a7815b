#include "apps/mdp/exercise.hpp"

#include <cmath>

#include "apps/mdp/krylov.hpp"
#include "apps/mdp/load.hpp"

namespace triga::mdp {

void exercise(Runtime& runtime, std::int64_t bytes) {
  const auto dense_states = static_cast<std::int64_t>(std::sqrt(static_cast<double>(bytes) / 32));
  for (const Example& example :
       {Example{"dense", dense_states}, Example{"random", bytes / 420}, Example{"forest", bytes / 64}}) {
    Bellman bellman(runtime, load(runtime, example), 0.99, true);
    Iterate iterate(bellman, 0);
    // Short rows are copied to another layout after two dozen sweeps.
    const int sweeps = example.name == "forest" ? 28 : 4;
    for (int round = 0; round < 3; ++round) {
      iterate.improve(round == 0 ? sweeps : 1);
      iterate.follow(round == 0 ? sweeps : 1);
      evaluate_by_krylov(iterate, 0, 1);
      iterate.shift(1);
      iterate.move_origin(iterate.residual().magnitude);
    }
  }
  runtime.wait();
}

}  // namespace triga::mdp
