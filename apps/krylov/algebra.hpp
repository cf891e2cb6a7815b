#pragma once

#include <utility>

#include "runtime/reduction.hpp"

namespace triga::krylov {

using Vector = TiledVector<double>;

/// Whole-vector operations, as a task per tile. `tiling` must outlive it.
class Algebra {
 public:
  Algebra(Runtime& runtime, const Tiling& tiling)
      : runtime_(runtime), tiling_(tiling), dots_(runtime, tiling, 2) {}

  [[nodiscard]] Runtime& runtime() const { return runtime_; }
  [[nodiscard]] const Tiling& tiling() const { return tiling_; }
  [[nodiscard]] Vector make() const { return {runtime_, tiling_}; }

  void zero(const Vector& y) const;
  /// y = numbers scattered over [-1, 1), whatever the tiles
  void scatter(const Vector& y) const;
  /// y = a x
  void scale(const Vector& y, double a, const Vector& x) const;
  /// y += a x
  void add(const Vector& y, double a, const Vector& x) const;
  /// y = keep y + a x + b z
  void combine(const Vector& y, double keep, double a, const Vector& x, double b, const Vector& z) const;
  /// Collective. x . y and x . x
  [[nodiscard]] std::pair<double, double> dots(const Vector& x, const Vector& y) const;
  /// Collective.
  [[nodiscard]] double norm(const Vector& x) const;

 private:
  Runtime& runtime_;
  const Tiling& tiling_;
  Reduction dots_;
};

}  // namespace triga::krylov
