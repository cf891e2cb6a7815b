#pragma once

#include <optional>
#include <string>

#include "apps/solve/sparse_types.hpp"

/// What a forward error, an estimate of |x - exact| / |x| in the infinity norm, means to a user.
namespace triga::solve {

/// No estimate is less. Refinement reaches it unless the matrix is nearly singular (Demmel et al., ACM
/// Trans. Math. Softw. 32, 2006).
double least_forward_error(Index size);

/// Of the solution's largest entries; from 0 to 16.
int correct_digits(double forward_error);

/// Such as "3.1e-05, which leaves 4 correct digits".
std::string describe_forward_error(double forward_error);

/// A sentence for a solution with fewer than 8 correct digits, and otherwise nothing.
std::optional<std::string> lost_digits(double forward_error);

}  // namespace triga::solve
