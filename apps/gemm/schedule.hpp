#pragma once

#include <cstdint>
#include <functional>

#include "runtime/engine/resources.hpp"

namespace triga::gemm {

/// Of a product: C is m x n, and its sums have k terms.
struct Shape {
  std::int64_t m = 0;
  std::int64_t n = 0;
  std::int64_t k = 0;
};

/// What stays in memory while the rest streams past: a block of C, rows of A or columns of B.
enum class Kept : std::uint8_t { c, a, b };

/// How a product goes through memory. C is computed a block of tiles at a time, and each matrix has a fixed
/// number of slots for its tiles.
struct Schedule {
  Shape tile;
  /// In tiles.
  std::int64_t block_rows = 1;
  std::int64_t block_columns = 1;
  Kept kept = Kept::c;
  std::int64_t a_slots = 0;
  std::int64_t b_slots = 0;
  std::int64_t c_slots = 0;
};

/// How many times over A and B are read when `elements` of them are, rounded up.
std::int64_t passes_for(const Shape& shape, double elements);

/// The time that the workers take over `count` tiles of C, each of which is the work of `shape`.
using Span = std::function<double(const Shape& shape, std::int64_t count)>;

/// The schedule with the fewest passes among those that fit and have tiles large enough to be efficient; of
/// several, the one modelled as fastest. C must not be empty. Without `span`, the workers are like cores.
/// If only some of them should get products, `multipliers` says how many.
Schedule choose_schedule(const Shape& shape, std::int64_t element_bytes, const Resources& resources,
                         const Span& span = {}, int multipliers = 0);

/// The rows and columns of the tiles in which an m x n matrix is copied.
Shape choose_copy_tile(std::int64_t m, std::int64_t n, std::int64_t element_bytes,
                       const Resources& resources);

}  // namespace triga::gemm
