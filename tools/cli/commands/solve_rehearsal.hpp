#pragma once

// What `solve` and `poisson` share in a dry run or a simulation.

#include "apps/solve/sparse_types.hpp"
#include "tools/cli/command.hpp"

namespace triga::cli {

/// Throws `InputError` for a method that has no dry run.
void require_direct_method(const std::string& method);

/// Collective. Adds the factor's sizes to the report.
void rehearse_factorisation(Runtime& runtime, const solve::SparseMatrix& matrix,
                            const solve::Options& options, Report& report);

}  // namespace triga::cli
