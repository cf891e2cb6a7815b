#pragma once

#include <span>
#include <vector>

#include "apps/krylov/algebra.hpp"

namespace triga::krylov {

/// A growing set of vectors. Several share a buffer, so that one task works on all of those.
class Basis {
 public:
  /// Products are summed over blocks of this many entries of a tile.
  static constexpr int block_size = 2048;

  /// A vector's parts along the basis, and the length of the rest.
  struct Parts {
    std::vector<double> along;
    double rest = 0;
  };

  explicit Basis(const Algebra& algebra) : algebra_(algebra) {}

  void append(const Vector& x);
  /// Collective. Takes out of x its parts along the vectors, which must be orthonormal. On one rank, only the
  /// result comes to the host.
  [[nodiscard]] Parts orthogonalise(const Vector& x) const;
  /// y += the first vectors, each times its weight
  void expand(const Vector& y, std::span<const double> weights) const;

 private:
  /// Sets the `sums` in `places` to the products of x with as many vectors of the panels.
  void project(const Buffer<double>& sums, IndexRange places, std::span<const Vector> panels,
               const Vector& x) const;
  void expand(const Vector& y, double sign, const Buffer<double>& weights, IndexRange places) const;

  const Algebra& algebra_;
  std::vector<Vector> panels_;
  int size_ = 0;
};

}  // namespace triga::krylov
