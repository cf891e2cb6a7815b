#pragma once

#include <span>

#include "apps/mdp/solve.hpp"

namespace triga::mdp {

/// An error this small is that of underflow: doubles lose digits from 2^-1022 down.
inline constexpr double underflow_error = 0x1p-1018;

/// Collective. Sets `relative_error_bound` and `error_bound_near_zero` from a bound on each value's error.
/// Only a value that misses `tolerance` can count as one that underflows or cancels.
void set_relative_bound(Solution& solution, std::span<const double> errors, const ModelSummary& summary,
                        double tolerance, Ranks& ranks);

}  // namespace triga::mdp
