#include "apps/gemm/schedule.hpp"

#include <cmath>
#include <limits>
#include <map>
#include <utility>

#include "apps/gemm/block.hpp"
#include "runtime/balance/tile_size.hpp"
#include "runtime/error.hpp"

namespace triga::gemm {
namespace {

/// BLAS copies its operands into a layout of its own, which costs about 50 / edge of the time.
constexpr std::int64_t largest_edge = 3072;
constexpr std::int64_t least_efficient_edge = 768;
constexpr std::int64_t least_efficient_depth = 256;
/// Tiles are not cut below this just to occupy more workers.
constexpr std::int64_t least_shared_edge = 192;
/// Thin matrices get tiles of this many elements, however long that makes them.
constexpr std::int64_t thin_tile_size = 1 << 18;
constexpr std::int64_t copy_tile_size = 1 << 20;

/// Rough times on one core. They only rank schedules of the same number of passes.
constexpr double seconds_per_element_moved = 4e-9;
constexpr double seconds_per_element_packed = 1e-9;
constexpr double seconds_per_multiply_add = 4e-11;
constexpr double seconds_per_system_call = 5e-7;
constexpr double seconds_per_task = 2e-5;

double real(std::int64_t number) {
  return static_cast<double>(number);
}

std::int64_t root_of(double number) {
  return static_cast<std::int64_t>(std::sqrt(number));
}

/// The size, at most `limit`, that cuts `count` into equal parts.
std::int64_t evened(std::int64_t count, std::int64_t limit) {
  return count == 0 ? 1 : divide_up(count, divide_up(count, std::max<std::int64_t>(limit, 1)));
}

std::int64_t max_tile_size(std::int64_t element_bytes, const Resources& resources) {
  return std::max<std::int64_t>(1, largest_tile_bytes(resources, 3) / element_bytes);
}

/// The greatest number from 1 to `limit` that `fits`, or 0.
template <class Fits>
std::int64_t greatest(std::int64_t limit, Fits fits) {
  std::int64_t good = 0;
  while (good < limit) {
    const std::int64_t middle = limit - (limit - good) / 2;
    fits(middle) ? good = middle : limit = middle - 1;
  }
  return good;
}

class Search {
 public:
  Search(const Shape& shape, std::int64_t elements, std::int64_t workers, std::int64_t readers,
         const Span& span)
      : shape_(shape), elements_(elements), workers_(workers), readers_(readers), span_(span) {}

  [[nodiscard]] bool has_found() const { return best_.c_slots > 0; }
  [[nodiscard]] const Schedule& best() const { return best_; }

  void try_tiles(std::int64_t edge, std::int64_t depth) {
    cut(edge, depth);
    const auto keeping_a = [&](std::int64_t rows) {
      return lay_out(Kept::a, rows, divide_up(workers_, rows));
    };
    const auto keeping_b = [&](std::int64_t columns) {
      return lay_out(Kept::b, divide_up(workers_, columns), columns);
    };
    try_largest(count_.m, keeping_a);
    try_largest(count_.n, keeping_b);
    for (std::int64_t rows = count_.m;; rows = evened(count_.m, rows - 1)) {
      try_largest(count_.n, [&](std::int64_t columns) { return lay_out(Kept::c, rows, columns); });
      if (rows == 1) return;
    }
  }

 private:
  void cut(std::int64_t edge, std::int64_t depth) {
    const auto [m, n, k] = shape_;
    // The first products wait for a whole tile to be read, so many readers call for smaller ones.
    const double sharers = std::sqrt(real(workers_) * real(readers_));
    const std::int64_t shared_edge = std::max(least_shared_edge, root_of(real(m) * real(n) / (4 * sharers)));
    const std::int64_t side = std::min(edge, shared_edge);
    const std::int64_t size = std::min(thin_tile_size, edge * depth);
    tile_ = {evened(m, side), evened(n, side)};
    tile_.k = evened(k, std::max(depth, size / std::max(tile_.m, tile_.n)));
    tile_.m = evened(m, std::max(side, size / std::max(tile_.k, tile_.n)));
    tile_.n = evened(n, std::max(side, size / std::max(tile_.k, tile_.m)));
    count_ = {divide_up(m, tile_.m), divide_up(n, tile_.n), divide_up(k, tile_.k)};
    spans_.clear();
  }

  /// What the products cost all workers together, or the part of that which differs between schedules.
  double worker_seconds(const Schedule& it) {
    // Like cores wait for half a task each at the end.
    if (!span_) return real(workers_) / 2 * real(tile_.m * tile_.n * tile_.k) * seconds_per_multiply_add;
    // Only the tiles of one block are at work together, and a slow worker needs many of them to get one.
    const std::int64_t block = it.block_rows * it.block_columns;
    const auto [span, is_new] = spans_.try_emplace(block);
    if (is_new) span->second = span_({tile_.m, tile_.n, shape_.k}, block);
    return real(workers_) * span->second * real(count_.m) * real(count_.n) / real(block);
  }

  /// Beyond the tiles in use, there are slots for those being read or written meanwhile.
  [[nodiscard]] Schedule lay_out(Kept kept, std::int64_t rows, std::int64_t columns) const {
    rows = std::min(rows, count_.m);
    columns = std::min(columns, count_.n);
    const std::int64_t a_slots =
        kept == Kept::a ? rows * count_.k : rows + std::min(rows, workers_) + (readers_ - workers_);
    const std::int64_t b_slots =
        kept == Kept::b ? columns * count_.k : 1 + divide_up(2 * workers_, rows) + (readers_ - workers_);
    const std::int64_t c_slots = rows * columns + std::min(rows * columns, readers_);
    return {.tile = tile_,
            .block_rows = rows,
            .block_columns = columns,
            .kept = kept,
            .a_slots = std::min(a_slots, count_.m * count_.k),
            .b_slots = std::min(b_slots, count_.k * count_.n),
            .c_slots = std::min(c_slots, count_.m * count_.n)};
  }

  [[nodiscard]] double elements_held(const Schedule& it) const {
    return real(it.a_slots) * real(tile_.m * tile_.k) + real(it.b_slots) * real(tile_.k * tile_.n) +
           real(it.c_slots) * real(tile_.m * tile_.n);
  }

  template <class LayOut>
  void try_largest(std::int64_t count, LayOut with) {
    const auto fits = [&](std::int64_t tiles) { return elements_held(with(tiles)) <= real(elements_); };
    const std::int64_t most = greatest(count, fits);
    if (most > 0) consider(with(fits(evened(count, most)) ? evened(count, most) : most));
  }

  void consider(const Schedule& it) {
    const double m = real(shape_.m);
    const double n = real(shape_.n);
    const double k = real(shape_.k);
    const double read = m * k * real(it.kept == Kept::a ? 1 : divide_up(count_.n, it.block_columns)) +
                        k * n * real(it.kept == Kept::b ? 1 : divide_up(count_.m, it.block_rows));
    const double packed = m * k * real(count_.n) + k * n * real(count_.m);
    // Nothing hides the writing of the last columns.
    const double last_written = m * real(it.block_columns * tile_.n);
    const double seconds = (read + last_written + elements_held(it) / 4) * seconds_per_element_moved +
                           packed * seconds_per_element_packed + worker_seconds(it) +
                           read / real(tile_.k) * seconds_per_system_call +
                           real(count_.m) * real(count_.n) * real(count_.k) * seconds_per_task;
    const std::pair cost(passes_for(shape_, read), seconds);
    if (cost >= best_cost_) return;
    best_cost_ = cost;
    best_ = it;
  }

  Shape shape_;
  std::int64_t elements_;
  std::int64_t workers_;
  /// Those too slow to multiply still read and write, each into a slot of its own.
  std::int64_t readers_;
  const Span& span_;
  /// Of the present tiles, by their number.
  std::map<std::int64_t, double> spans_;
  Shape tile_;
  Shape count_;
  Schedule best_;
  std::pair<std::int64_t, double> best_cost_{std::numeric_limits<std::int64_t>::max(), 0};
};

}  // namespace

std::int64_t passes_for(const Shape& shape, double elements) {
  const double once = real(shape.k) * real(shape.m + shape.n);
  return once == 0 ? 1 : std::max<std::int64_t>(1, std::llround(std::ceil(elements / once - 1e-9)));
}

Schedule choose_schedule(const Shape& shape, std::int64_t element_bytes, const Resources& resources,
                         const Span& span, int multipliers) {
  Search search(shape, resources.resident_bytes / element_bytes,
                multipliers > 0 ? multipliers : resources.workers, resources.workers, span);
  const std::int64_t first_edge =
      std::min(largest_edge, root_of(real(max_tile_size(element_bytes, resources))));
  std::int64_t last_edge = 1;
  for (std::int64_t edge = first_edge; edge >= last_edge; edge = edge * 15 / 16) {
    if (!search.has_found()) last_edge = std::clamp<std::int64_t>(edge / 3, 1, least_efficient_edge);
    const std::int64_t least_depth = std::min(least_efficient_depth, divide_up(edge, 3));
    for (std::int64_t depth = edge; depth > least_depth; depth = depth * 2 / 3) search.try_tiles(edge, depth);
    search.try_tiles(edge, least_depth);
  }
  if (!search.has_found()) throw InputError("the memory budget is too small for this many workers");
  return search.best();
}

Shape choose_copy_tile(std::int64_t m, std::int64_t n, std::int64_t element_bytes,
                       const Resources& resources) {
  const std::int64_t size = std::min(copy_tile_size, max_tile_size(element_bytes, resources));
  // Tall tiles are written in long runs, and are still wide enough for a source that goes by rows.
  const std::int64_t rows = evened(m, size / evened(n, root_of(real(size)) / 4));
  return {rows, evened(n, size / rows)};
}

}  // namespace triga::gemm
