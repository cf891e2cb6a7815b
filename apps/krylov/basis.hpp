#pragma once

#include <span>
#include <vector>

#include "apps/krylov/algebra.hpp"

namespace triga::krylov {

/// A growing set of vectors. Several share a buffer, so that one task works on all of those.
class Basis {
 public:
  explicit Basis(const Algebra& algebra) : algebra_(algebra) {}

  void append(const Vector& x);
  /// Collective. The product of each vector with x.
  [[nodiscard]] std::vector<double> project(const Vector& x) const;
  /// y += the first vectors, each times its weight
  void expand(const Vector& y, std::span<const double> weights) const;

 private:
  const Algebra& algebra_;
  std::vector<Vector> panels_;
  int size_ = 0;
};

}  // namespace triga::krylov
