#include "apps/sparse/permuted_factor.hpp"

#include <algorithm>
#include <tuple>

namespace triga::sparse {
namespace {

/// Right-hand sides are solved this many at a time, which bounds the work space.
constexpr int vectors_per_pass = 128;

void apply_factor(const PermutedFactor& placed, std::span<double> vectors, Transpose transpose) {
  const auto& [executor, matrix, analysis, scaling, factor] = placed;
  const Index size = matrix.size;
  const bool flips = transpose == Transpose::yes;
  const auto& [inputs, input_scales] =
      flips ? std::tie(analysis.columns, scaling.columns) : std::tie(analysis.rows, scaling.rows);
  const auto& [outputs, output_scales] =
      flips ? std::tie(analysis.rows, scaling.rows) : std::tie(analysis.columns, scaling.columns);
  while (!vectors.empty()) {
    const View given{vectors.data(), size,
                     static_cast<int>(std::min<std::size_t>(vectors_per_pass, vectors.size() / size))};
    const std::int64_t count = given.stride * given.columns;
    const auto room = allocate_doubles(2 * count);
    const View right_sides{room.get(), size, given.columns};
    const View solutions{room.get() + count, size, given.columns};
    std::fill_n(solutions.first, count, 0.0);
    for (int j = 0; j < given.columns; ++j) {
      for (Index i = 0; i < size; ++i) right_sides(i, j) = input_scales[inputs[i]] * given(inputs[i], j);
    }
    substitute(executor, factor, transpose, right_sides, solutions);
    for (int j = 0; j < given.columns; ++j) {
      for (Index i = 0; i < size; ++i) given(outputs[i], j) = output_scales[outputs[i]] * solutions(i, j);
    }
    vectors = vectors.subspan(count);
  }
}

}  // namespace

void PermutedFactor::apply_inverse(std::span<double> vectors, Transpose transpose) const {
  const Singletons& singletons = analysis.singletons;
  if (singletons.empty()) return apply_factor(*this, vectors, transpose);
  const std::size_t size = matrix.size;
  const bool flips = transpose == Transpose::yes;
  for (std::size_t first = 0; first < vectors.size(); first += size)
    substitute_before(matrix, singletons, flips, vectors.subspan(first, size));
  std::vector<double> b(vectors.begin(), vectors.end());
  apply_factor(*this, vectors, transpose);
  for (std::size_t first = 0; first < vectors.size(); first += size)
    substitute_after(matrix, singletons, flips, std::span(b).subspan(first, size),
                     vectors.subspan(first, size));
}

std::vector<double> PermutedFactor::schur_complement(std::span<const Index> chosen, bool is_mirrored) const {
  const auto size = static_cast<Index>(chosen.size());
  std::vector<double> values = gather_last_contribution(executor, factor);
  const View block{values.data(), size, size};
  for (Index j = 0; j < size; ++j) {
    for (Index i = 0; i < size; ++i) {
      block(i, j) = is_mirrored && i < j ? block(j, i)
                                         : block(i, j) / scaling.rows[chosen[i]] / scaling.columns[chosen[j]];
    }
  }
  const std::vector<Index> places = inverse_of(analysis.columns);
  for (Index i = 0; i < size; ++i) {
    for (std::int64_t at = matrix.row_starts[chosen[i]]; at < matrix.row_starts[chosen[i] + 1]; ++at) {
      if (const Index j = places[matrix.columns[at]] - analysis.interior; j >= 0)
        block(i, j) += matrix.values[at];
    }
  }
  return values;
}

}  // namespace triga::sparse
