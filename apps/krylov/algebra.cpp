#include "apps/krylov/algebra.hpp"

#include <cmath>

#include "codelets/dense/vector.hpp"

namespace triga::krylov {

void Algebra::zero(const Vector& y) const {
  for (const auto& tile : y.tiles()) runtime_.submit(dense::vector_fill, write(tile), 0.0);
}

void Algebra::scatter(const Vector& y) const {
  for (std::size_t i = 0; i < y.tile_count(); ++i) {
    runtime_.submit(dense::vector_scatter, write(y[i]), static_cast<std::int32_t>(tiling_.tiles()[i].begin));
  }
}

void Algebra::scale(const Vector& y, double a, const Vector& x) const {
  for (std::size_t i = 0; i < y.tile_count(); ++i)
    runtime_.submit(dense::vector_scale, write(y[i]), a, read(x[i]));
}

void Algebra::add(const Vector& y, double a, const Vector& x) const {
  for (std::size_t i = 0; i < y.tile_count(); ++i)
    runtime_.submit(dense::vector_add, update(y[i]), a, read(x[i]));
}

void Algebra::combine(const Vector& y, double keep, double a, const Vector& x, double b,
                      const Vector& z) const {
  for (std::size_t i = 0; i < y.tile_count(); ++i) {
    runtime_.submit(dense::vector_combine, update(y[i]), keep, a, read(x[i]), b, read(z[i]));
  }
}

std::pair<double, double> Algebra::dots(const Vector& x, const Vector& y) const {
  for (std::size_t i = 0; i < x.tile_count(); ++i) {
    runtime_.submit(dense::vector_dots.over(dots_.blocks_in(i)), write(dots_[i]), read(x[i]), read(y[i]),
                    static_cast<std::int32_t>(x[i].size()), static_cast<std::int32_t>(tiling_.block_size()));
  }
  const Partials partials = dots_.collect();
  return {partials.sum(0), partials.sum(1)};
}

double Algebra::norm(const Vector& x) const {
  return std::sqrt(dots(x, x).second);
}

}  // namespace triga::krylov
