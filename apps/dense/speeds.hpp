#pragma once

// How fast workers and ranks are at dense products, for solvers whose shares do not move once they have
// begun.

#include <vector>

#include "runtime/balance.hpp"

namespace triga::dense {

/// A task of `codelet` that does as much for each byte as a product of square tiles with an edge of about
/// 600.
TypicalTask like_a_product(const Codelet& codelet);

/// Collective. The wall time that this rank takes over `rounds` products of square tiles for each worker.
template <class T>
double time_products(Runtime& runtime, int edge, int rounds);

/// Collective. Models cannot know that another job has half of a node. So before `flops` of work in all, if
/// that takes long, ranks that are `modelled` as equal run a short benchmark. Returns their speeds if
/// one has a clear lead, and else `modelled`.
std::vector<double> checked_by_benchmark(Runtime& runtime, std::vector<double> modelled, double flops);

}  // namespace triga::dense
