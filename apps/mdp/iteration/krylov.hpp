#pragma once

#include <cstdint>

#include "apps/mdp/iteration/iterate.hpp"

namespace triga::mdp {

/// Moves the values toward those of the current policy with BiCGStab (van der Vorst, 1992), which needs about
/// the square root of the sweeps that a slowly mixing chain otherwise takes. It stops when the residual has
/// fallen by `reduction`, or after `iterations`. If it has not fallen tenfold by then, the values stay as
/// they were and the result is false: on chains that drift one way the method may diverge.
bool evaluate_by_krylov(Iterate& iterate, double reduction, std::int64_t iterations);

}  // namespace triga::mdp
