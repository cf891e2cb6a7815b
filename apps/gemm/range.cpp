#include "apps/gemm/range.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "codelets/dense/gemm.hpp"

namespace triga::gemm {
namespace {

/// The copies of four such blocks take 2 MiB.
constexpr std::int64_t block_edge = 256;
/// A sum of `block_edge` products of such numbers still fits a double.
constexpr int scaled_exponent = 500;

/// A copy of a block, column by column, whose rows each have their largest number near 2^`scaled_exponent`.
struct ScaledRows {
  template <class T>
  explicit ScaledRows(const Panel<const T>& panel) : numbers(panel.block.size()) {
    const auto [rows, columns] = panel.block;
    const auto copy = Panel<double>::by_columns(panel.block, numbers.data());
    for (auto row = rows.begin; row < rows.end; ++row) {
      double largest = 0;
      for (auto column = columns.begin; column < columns.end; ++column) {
        const double size = std::abs(panel(row, column));
        if (std::isfinite(size)) largest = std::max(largest, size);
      }
      const int exponent = exponents.emplace_back(largest > 0 ? std::ilogb(largest) - scaled_exponent : 0);
      // One factor might not fit a double.
      const double half = std::ldexp(1.0, -exponent / 2);
      const double rest = std::ldexp(1.0, -exponent + exponent / 2);
      for (auto column = columns.begin; column < columns.end; ++column)
        copy(row, column) = panel(row, column) * half * rest;
    }
  }

  std::vector<double> numbers;
  /// Of the power of two that gives each row back.
  std::vector<int> exponents;
};

/// Adds alpha A B to `sums`, column by column.
template <class T>
void add_product(double alpha, const Panel<const T>& a, const Panel<const T>& b, std::span<double> sums) {
  const ScaledRows left(a);
  const ScaledRows right(b.transposed());
  const auto m = static_cast<int>(left.exponents.size());
  const auto n = static_cast<int>(right.exponents.size());
  std::vector<double> product(sums.size());
  dense::multiply_by_transpose(m, n, static_cast<int>(a.block.columns.size()), left.numbers.data(),
                               right.numbers.data(), product.data());
  int exponent = 0;
  const double fraction = std::frexp(alpha, &exponent);
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < m; ++i)
      sums[j * m + i] +=
          std::ldexp(fraction * product[j * m + i], exponent + left.exponents[i] + right.exponents[j]);
  }
}

/// Without a branch, so that it is vectorised: every tile of a result goes through it.
template <class T>
bool are_finite(std::span<const T> numbers) {
  T zero = 0;
#pragma omp simd reduction(+ : zero)
  for (std::size_t index = 0; index < numbers.size(); ++index) zero += 0 * numbers[index];
  return zero == 0;
}

/// Reads a block in pieces, as `T`.
template <class T, class Holds>
bool all_of(const Matrix& matrix, const Block& block, Holds holds) {
  constexpr std::int64_t piece_size = 1 << 14;
  std::vector<T> numbers;
  const std::int64_t height = std::clamp<std::int64_t>(block.rows.size(), 1, piece_size);
  const std::int64_t width = piece_size / height;
  for (std::int64_t j = 0; j * width < block.columns.size(); ++j) {
    for (std::int64_t i = 0; i * height < block.rows.size(); ++i) {
      const Block piece{tile_of(block.rows, i, height), tile_of(block.columns, j, width)};
      numbers.resize(piece.size());
      matrix.read(Panel<T>::by_columns(piece, numbers.data()));
      if (!std::ranges::all_of(numbers, holds)) return false;
    }
  }
  return true;
}

template <class T>
bool is_finite(const Matrix& matrix, const Block& block) {
  return all_of<T>(matrix, block, [](T number) { return std::isfinite(number); });
}

}  // namespace

template <class T>
bool holds(double factor) {
  return static_cast<T>(factor) == factor || std::isnormal(static_cast<T>(factor)) || std::isnan(factor);
}

template <class T>
bool needs_scaling(double alpha, double beta) {
  using Limits = std::numeric_limits<T>;
  // Above this, a product that underflows could be a normal number of the result. Below a small alpha, sums
  // would overflow, which `refuse_overflow` notices; so there is no need to slow the usual 1 / n down.
  const double largest = std::ldexp(1.0, Limits::digits);
  const double least = std::ldexp(1.0, -Limits::max_exponent / 4);
  const bool is_extreme = std::abs(alpha) > largest || std::abs(alpha) < least;
  return (is_extreme && alpha != 0 && std::isfinite(alpha)) || !holds<T>(beta);
}

template <class T>
void multiply_scaled(double alpha, const Panel<const T>& a, const Panel<const T>& b, double beta,
                     const Panel<T>& c) {
  const IndexRange terms = a.block.columns;
  std::vector<double> sums;
  for (std::int64_t j = 0; j * block_edge < c.block.columns.size(); ++j) {
    for (std::int64_t i = 0; i * block_edge < c.block.rows.size(); ++i) {
      const Block block{tile_of(c.block.rows, i, block_edge), tile_of(c.block.columns, j, block_edge)};
      sums.assign(block.size(), 0);
      for (std::int64_t step = 0; step * block_edge < terms.size(); ++step) {
        const IndexRange some = tile_of(terms, step, block_edge);
        add_product(alpha, a.part({block.rows, some}), b.part({some, block.columns}), sums);
      }
      const auto sum = Panel<double>::by_columns(block, sums.data());
      for (auto column = block.columns.begin; column < block.columns.end; ++column) {
        for (auto row = block.rows.begin; row < block.rows.end; ++row)
          c(row, column) = static_cast<T>(sum(row, column) + (beta == 0 ? 0 : beta * c(row, column)));
      }
    }
  }
}

template <class T>
void refuse_overflow(const Operands& operands, const Block& tile, std::span<const T> numbers) {
  if (are_finite(numbers)) return;
  const auto index =
      std::ranges::find_if(numbers, [](T number) { return !std::isfinite(number); }) - numbers.begin();
  const IndexRange row = tile_of(tile.rows, index % tile.rows.size(), 1);
  const IndexRange column = tile_of(tile.columns, index / tile.rows.size(), 1);
  const IndexRange terms{0, operands.a.columns()};
  if (!is_finite<T>(operands.a, {row, terms}) || !is_finite<T>(operands.b, {terms, column}) ||
      (operands.c && !is_finite<T>(*operands.c, {row, column})))
    return;
  throw InputError(
      std::is_same_v<T, float>
          ? "the result, or a sum on the way to it, is too large for single precision; use double precision"
          : "the result, or a sum on the way to it, is too large for double precision; scale the matrices");
}

void UnderflowCheck::add(const Matrix& matrix, const Block& tile, std::span<const float> numbers) {
  if (matrix.precision == Precision::float32) return;
  std::unique_lock lock(mutex_);
  Largest& largest = largest_[matrix.name];
  if (largest == Largest::normal) return;
  lock.unlock();
  Largest found = Largest::normal;
  const auto is_tiny = [](float number) { return std::abs(number) < std::numeric_limits<float>::min(); };
  if (std::ranges::all_of(numbers, is_tiny))
    found = all_of<double>(matrix, tile, [](double number) { return number == 0; }) ? Largest::zero
                                                                                    : Largest::subnormal;
  lock.lock();
  largest = std::max(largest, found);
}

void UnderflowCheck::finish(Ranks& ranks) const {
  std::string mine;
  for (const auto& [name, largest] : largest_) mine += name + '\0' + static_cast<char>(largest);
  const std::vector<char> joined = ranks.all_gather(std::span<const char>(mine));
  std::map<std::string, Largest> all;
  for (auto next = joined.begin(); next != joined.end();) {
    const auto end = std::find(next, joined.end(), '\0');
    Largest& largest = all[{next, end}];
    largest = std::max(largest, static_cast<Largest>(end[1]));
    next = end + 2;
  }
  for (const auto& [name, largest] : all) {
    if (largest == Largest::subnormal)
      throw InputError(name + ": all its numbers are too small for single precision");
  }
}

template bool holds<float>(double);
template bool needs_scaling<float>(double, double);
template bool needs_scaling<double>(double, double);
template void multiply_scaled(double, const Panel<const float>&, const Panel<const float>&, double,
                              const Panel<float>&);
template void multiply_scaled(double, const Panel<const double>&, const Panel<const double>&, double,
                              const Panel<double>&);
template void refuse_overflow(const Operands&, const Block&, std::span<const float>);
template void refuse_overflow(const Operands&, const Block&, std::span<const double>);

}  // namespace triga::gemm
