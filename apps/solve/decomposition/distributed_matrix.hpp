#pragma once

#include <optional>

#include "apps/solve/decomposition/layout.hpp"
#include "runtime/gathered_vector.hpp"

namespace triga::solve::decomposition {

/// A sparse matrix from the vectors of one layout to those of another. A rank keeps its own rows, and is sent
/// the entries that they read. All calls are collective.
///
/// In this folder a `SparseMatrix` may stand for a rectangular one, padded with empty rows or columns.
class DistributedMatrix {
 public:
  DistributedMatrix(Runtime& runtime, const SparseMatrix& matrix, const Layout& rows, const Layout& columns);

  /// y = A x
  void multiply(const Vector& y, const Vector& x);
  /// y += a A x
  void accumulate(const Vector& y, double a, const Vector& x);

 private:
  struct Tile {
    Buffer<Index> starts;
    Buffer<Index> columns;
    Buffer<double> values;
  };

  const Buffer<double>& gather(const Vector& x);

  Runtime& runtime_;
  std::vector<Tile> tiles_;
  std::optional<GatheredVector> input_;
};

}  // namespace triga::solve::decomposition
