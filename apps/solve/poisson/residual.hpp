#pragma once

#include "apps/solve/poisson/problem.hpp"
#include "apps/solve/residual.hpp"

namespace triga::solve::poisson {

/// The finite element equations without the rounding of assembly. The mesh and coefficients must outlive it.
///
/// Where k jumps, the rounded diagonal of the good conductor leaks as much as the poor one conducts. So these
/// residuals are summed cell by cell, in extended precision and from differences of u, in which a constant
/// gives no flux at all.
Unrounded unrounded_equations(const Mesh& mesh, const Coefficients& coefficients);

/// The length, area or volume of the element with these nodes, in extended precision.
long double precise_measure(const Mesh& mesh, std::span<const Index> nodes);

}  // namespace triga::solve::poisson
