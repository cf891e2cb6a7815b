#pragma once

#include <array>
#include <vector>

#include "apps/sparse/analysis/graph.hpp"

namespace triga::sparse {

/// Each vertex's side: 0, 1 or `in_separator`. No edge joins the two sides.
using Sides = std::vector<Index>;
inline constexpr Index in_separator = 2;

/// Of the two sides and the separator.
std::array<double, 3> sizes_of(const Sides& sides);

/// The size of a separator relative to what it cuts off. Less is better; it is infinite if a side is empty.
double cost_of(const Sides& sides);

/// The best level of a few breadth-first searches from vertices that are far apart (George and Liu, SIAM J.
/// Numer. Anal. 15, 1978). It takes a fraction of METIS's time, and on lattices it finds the oblique planes,
/// which are smaller than what METIS finds. On other graphs it is poor.
Sides separate_by_levels(const Graph& graph);

/// METIS's multilevel separator.
Sides separate_by_metis(const Graph& graph);

/// The most vertices at one distance from some far vertex, which tells roughly how large separators will be.
Index widest_level(const Graph& graph);

}  // namespace triga::sparse
