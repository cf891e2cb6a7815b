#include "tools/check/pivot_cases.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "codelets/sparse/diagonal_tile.hpp"
#include "codelets/sparse/panel_kernels.hpp"
#include "codelets/sparse/permutation.hpp"

namespace triga::check {
namespace {

/// Two panels and a part of one.
constexpr int tile_edge = 71;

enum class TileKind : std::uint8_t { definite, indefinite, pairs, unsymmetric };

/// With `pairs` it is [0 B; B^T 0] after its first unknown, so a pair of pivots crosses each panel's end.
std::vector<double> tile_of_kind(Checker& checker, TileKind kind, int size) {
  std::vector<double> numbers = checker.reals(size * size);
  const dense::View a{numbers.data(), size, size};
  for (int j = 0; j < size && kind != TileKind::unsymmetric; ++j) {
    if (kind == TileKind::definite) a(j, j) += size;
    for (int i = j; i < size; ++i) {
      if (kind == TileKind::pairs && (j == 0 || (i - j) % 2 == 0)) a(i, j) = i == 0 ? 1 : 0;
      a(j, i) = a(i, j);
    }
  }
  return numbers;
}

template <class T>
std::vector<T> contents(const Buffer<T>& buffer) {
  const HostView values(read(buffer));
  return {values.begin(), values.end()};
}

struct FactoredTile {
  FactoredTile(Runtime& runtime, TileKind kind, const std::vector<double>& a) : order(tile_edge) {
    const auto tile = runtime.upload<double>(a);
    const auto report = runtime.allocate<double>(sparse::report_length);
    std::iota(order.begin(), order.end(), 0);
    const auto places = runtime.upload<int>(order);
    const auto inverses = runtime.upload<double>(std::vector<double>(2 * tile_edge));
    const auto submit = [&](auto kernel, auto... results) {
      runtime.submit(kernel.over(1), update(tile), tile_edge, write(report), results...);
    };
    if (kind == TileKind::definite) {
      submit(sparse::front_cholesky);
    } else if (kind == TileKind::unsymmetric) {
      submit(sparse::front_lu, write(places));
    } else {
      submit(sparse::front_ldlt, write(places), write(inverses));
    }
    factor = contents(tile);
    order = contents(places);
    inverse = contents(inverses);
    done = sparse::read_report(contents(report), tile_edge);
  }

  /// Entry (k, j) of what L is multiplied by: L^T, U, or D L^T.
  [[nodiscard]] double right(TileKind kind, int k, int j) const {
    if (kind == TileKind::definite) return lower(kind, j, k);
    if (kind == TileKind::unsymmetric) return k <= j ? factor[k + j * tile_edge] : 0;
    const int other = inverse[2 * k + 1] != 0 ? k + 1 : k > 0 && inverse[2 * k - 1] != 0 ? k - 1 : k;
    if (other == k) return lower(kind, j, k) / inverse[2 * k];
    const double off = inverse[2 * std::min(k, other) + 1];
    return (inverse[2 * other] * lower(kind, j, k) - off * lower(kind, j, other)) /
           (inverse[2 * k] * inverse[2 * other] - off * off);
  }

  [[nodiscard]] double lower(TileKind kind, int i, int k) const {
    return i < k ? 0 : i == k && kind != TileKind::definite ? 1 : factor[i + k * tile_edge];
  }

  std::vector<double> factor, inverse;
  std::vector<int> order;
  sparse::Elimination done;
};

/// The factors multiply back and L is bounded; and a row and column of zeros are reported.
bool factors_tile(Checker& checker, TileKind kind) {
  std::vector<double> a = tile_of_kind(checker, kind, tile_edge);
  const FactoredTile found(checker.runtime(), kind, a);
  bool is_right = found.done.pivots == tile_edge && found.done.smallest_pivot > 0;
  if (kind == TileKind::pairs) is_right &= found.done.negative == tile_edge / 2;
  for (int j = 0; j < tile_edge; ++j) {
    for (int i = 0; i < tile_edge; ++i) {
      double sum = 0;
      for (int k = 0; k <= i; ++k) sum += found.lower(kind, i, k) * found.right(kind, k, j);
      const int column = kind == TileKind::unsymmetric ? j : found.order[j];
      is_right &= std::abs(sum - a[found.order[i] + column * tile_edge]) <= 1e-11;
      is_right &= i == j || std::abs(found.lower(kind, i, j)) <= 4;
    }
  }
  constexpr int empty = 40;
  for (int i = 0; i < tile_edge; ++i) a[i + empty * tile_edge] = a[empty + i * tile_edge] = 0;
  const int pivots = FactoredTile(checker.runtime(), kind, a).done.pivots;
  return is_right && (kind == TileKind::definite ? pivots == empty : pivots < tile_edge);
}

bool permutes_tile(Checker& checker, bool of_rows) {
  constexpr int height = 23;
  constexpr int width = 11;
  Runtime& runtime = checker.runtime();
  std::vector<int> order(of_rows ? height : width);
  for (int k = 0; k < std::ssize(order); ++k) order[k] = 3 * k % std::ssize(order);
  const auto before = checker.reals(height * width);
  const auto tile = runtime.upload<double>(before);
  const auto permuted = [&](bool undoes) {
    runtime.submit(sparse::front_permute, update(tile), height, width, read(runtime.upload<int>(order)),
                   of_rows, undoes);
    return contents(tile);
  };
  std::vector<double> expected;
  for (int j = 0; j < width; ++j) {
    for (int i = 0; i < height; ++i)
      expected.push_back(before[of_rows ? order[i] + j * height : i + order[j] * height]);
  }
  return permuted(false) == expected && permuted(true) == before;
}

}  // namespace

void check_panel_kernels(Checker& checker) {
  using namespace sparse;
  // Oclgrind and the emulator are slow, so the later panels are narrow.
  constexpr int size = 41;
  std::vector<int> order(size);
  std::iota(order.begin(), order.end(), 0);
  for (const auto& [first, end] : {std::pair{0, 32}, std::pair{32, 36}}) {
    const std::vector<double> report{0.5, 1, 0, first + 1.0};
    checker.compare(front_cholesky_panel, 1, tile_of_kind(checker, TileKind::definite, size), size, first,
                    end, least_pivot, report);
    checker.compare(front_lu_panel, 1, tile_of_kind(checker, TileKind::unsymmetric, size), size, first, end,
                    least_pivot, report, order);
    checker.compare(front_ldlt_panel, 1,
                    tile_of_kind(checker, first == 0 ? TileKind::indefinite : TileKind::pairs, size), size,
                    first, end, least_pivot, report, order, checker.reals(2 * size),
                    checker.reals(size * ldlt_work_columns), 0.5);
  }
  checker.report("front_permute", permutes_tile(checker, true) && permutes_tile(checker, false));
}

void check_diagonal_tiles(Checker& checker) {
  constexpr std::string_view agreement = "multiplies back";
  checker.report("front_cholesky", factors_tile(checker, TileKind::definite), agreement);
  checker.report("front_lu", factors_tile(checker, TileKind::unsymmetric), agreement);
  checker.report("front_ldlt",
                 factors_tile(checker, TileKind::indefinite) && factors_tile(checker, TileKind::pairs),
                 agreement);
}

}  // namespace triga::check
