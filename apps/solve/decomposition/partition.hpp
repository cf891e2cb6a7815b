#pragma once

#include <vector>

#include "apps/solve/sparse_types.hpp"
#include "runtime/ranks.hpp"

/// Cutting a matrix's graph into subdomains. A `graph` is a matrix with a symmetric pattern.
namespace triga::solve::decomposition {

/// For each subdomain, some unknowns in ascending order. It may have none.
using Patches = std::vector<std::vector<Index>>;

/// |A| + |A^T|
SparseMatrix symmetrised(const SparseMatrix& matrix);

/// Collective. The subdomain of each unknown: at most `count` of about equal size, none empty, cut where the
/// entries are few and small.
std::vector<Index> partition(Ranks& ranks, const SparseMatrix& graph, int count);

/// The unknowns of each of `count` subdomains. Those of subdomain -1 are left out.
Patches patches_of(std::span<const Index> subdomain_of, int count);

/// Each patch with `layers` of its neighbours.
Patches grow(const SparseMatrix& graph, Patches patches, int layers);

/// A colour from 0 for each patch, so that no two of one colour overlap or are coupled.
std::vector<int> colour(const SparseMatrix& graph, const Patches& patches);

/// Marks unknowns without which no two subdomains are coupled.
std::vector<bool> find_interface(const SparseMatrix& graph, std::span<const Index> subdomain_of);

}  // namespace triga::solve::decomposition
