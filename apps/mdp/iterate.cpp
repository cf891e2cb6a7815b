#include "apps/mdp/iterate.hpp"

#include <cmath>
#include <functional>

#include "codelets/dense/vector.hpp"
#include "runtime/error.hpp"

namespace triga::mdp {
namespace {

void fill(Runtime& runtime, GatheredVector& vector, double value) {
  for (const auto& tile : vector.tiles_to_write().tiles())
    runtime.submit(dense::vector_fill, write(tile), value);
}

}  // namespace

Iterate::Iterate(Bellman& bellman, double start)
    : bellman_(bellman),
      runtime_(bellman.runtime()),
      vectors_{bellman.make_vector(), bellman.make_vector()},
      policy_(runtime_, bellman.tiling()),
      comparison_(runtime_, bellman.tiling(), 3) {
  fill(runtime_, values(), start);
}

void Iterate::improve(std::int64_t sweeps) {
  for (std::int64_t sweep = 0; sweep < sweeps; ++sweep) {
    current_ = 1 - current_;
    bellman_.backup(values().tiles_to_write(), policy_, previous());
  }
  improvements_ += sweeps;
  sweeps_ += sweeps;
}

void Iterate::follow(std::int64_t sweeps) {
  for (std::int64_t sweep = 0; sweep < sweeps; ++sweep) {
    current_ = 1 - current_;
    bellman_.follow(values().tiles_to_write(), policy_, previous(), {});
  }
  sweeps_ += sweeps;
}

Residual Iterate::residual() {
  const auto& after = values().tiles();
  const auto& before = previous().tiles();
  for (std::size_t i = 0; i < after.tile_count(); ++i) {
    runtime_.submit(dense::vector_compare.over(comparison_.blocks_in(i)), write(comparison_[i]),
                    read(after[i]), read(before[i]), static_cast<std::int32_t>(after[i].size()),
                    static_cast<std::int32_t>(bellman_.tiling().block_size()));
  }
  const Partials partials = comparison_.collect();
  const double magnitude = partials.max(2);
  if (!std::isfinite(magnitude)) throw Error("the values overflow double precision; scale the rewards down");
  return {partials.min(0), partials.max(1), magnitude, bellman_.rounding(magnitude)};
}

void Iterate::shift(double amount) {
  for (const auto& tile : values().tiles_to_write().tiles())
    runtime_.submit(dense::vector_shift, update(tile), amount);
}

void Iterate::move_origin(double magnitude) {
  if (!origin_) fill(runtime_, origin_.emplace(bellman_.make_vector()), 0);
  const auto& origin = origin_->tiles_to_write();
  for (std::size_t i = 0; i < origin.tile_count(); ++i) {
    runtime_.submit(dense::vector_add, update(origin[i]), 1.0, read(values().tiles()[i]));
  }
  origin_magnitude_ += magnitude;
  bellman_.measure_from(*origin_, origin_magnitude_);
  fill(runtime_, values(), 0);
}

std::vector<double> Iterate::in_model_terms(std::vector<double> values) const {
  if (origin_) std::ranges::transform(values, origin_->tiles().to_host(), values.begin(), std::plus{});
  // Subtracting keeps a zero positive.
  if (bellman_.minimizes())
    std::ranges::transform(values, values.begin(), [](double value) { return 0 - value; });
  return values;
}

}  // namespace triga::mdp
