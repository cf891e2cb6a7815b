#include "runtime/reduction.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <span>

#include "runtime/all_reduce.hpp"
#include "runtime/fetch.hpp"
#include "runtime/support/numbers.hpp"

namespace triga {
namespace {

double lesser_or_nan(double least, double next) {
  return next < least || std::isnan(next) ? next : least;
}

double greater_or_nan(double most, double next) {
  return next > most || std::isnan(next) ? next : most;
}

/// A subtree is a list of doubles: the number of its first row, its count of rows, and then its sums.
enum SubtreeField : std::uint8_t { first_row, row_count, first_sum };

/// Adds it to the `subtrees` that begin at `start`, and joins each left subtree with its sibling.
void append_subtree(std::vector<double>& subtrees, std::size_t start, std::span<const double> subtree) {
  const std::size_t length = subtree.size();
  subtrees.insert(subtrees.end(), subtree.begin(), subtree.end());
  while (subtrees.size() >= start + 2 * length) {
    const auto left = std::span(subtrees).last(2 * length).first(length);
    const auto right = std::span(subtrees).last(length);
    const bool is_left = static_cast<std::int64_t>(left[first_row] / left[row_count]) % 2 == 0;
    if (!is_left || left[row_count] != right[row_count]) return;
    for (std::size_t field = row_count; field < length; ++field) left[field] += right[field];
    subtrees.resize(subtrees.size() - length);
  }
}

/// Leaves the sums in the first row. The number of rows is a power of two.
void add_in_pairs(std::span<double> rows, std::size_t width) {
  for (std::size_t distance = width; distance < rows.size(); distance *= 2) {
    for (std::size_t column = 0; column < width; ++column) {
      for (std::size_t at = column; at < rows.size(); at += 2 * distance) rows[at] += rows[at + distance];
    }
  }
}

/// Of some blocks: the least of each column, then the greatest, and then the whole subtrees, in order.
using Digest = std::vector<double>;

Digest extremes_of(std::span<const double> rows, std::size_t width) {
  Digest digest(2 * width);
  for (std::size_t column = 0; column < width; ++column) {
    double least = infinity;
    double most = -infinity;
    for (std::size_t at = column; at < rows.size(); at += width) {
      least = lesser_or_nan(least, rows[at]);
      most = greater_or_nan(most, rows[at]);
    }
    digest[column] = least;
    digest[width + column] = most;
  }
  return digest;
}

/// The rows are numbered from `number`, and are used up.
void add_subtrees(Digest& digest, std::span<double> rows, std::size_t width, std::size_t number) {
  while (!rows.empty()) {
    std::size_t count = std::bit_floor(rows.size() / width);
    while (number % count != 0) count /= 2;
    add_in_pairs(rows.first(count * width), width);
    digest.insert(digest.end(), {static_cast<double>(number), static_cast<double>(count)});
    digest.insert(digest.end(), rows.data(), rows.data() + width);
    rows = rows.subspan(count * width);
    number += count;
  }
}

void join_digests(Digest& earlier, const Digest& later, std::size_t width) {
  for (std::size_t at = 0; at < 2 * width; ++at)
    earlier[at] = (at < width ? lesser_or_nan : greater_or_nan)(earlier[at], later[at]);
  for (std::size_t at = 2 * width; at < later.size(); at += first_sum + width)
    append_subtree(earlier, 2 * width, std::span(later).subspan(at, first_sum + width));
}

/// One row.
std::vector<double> column_sums(std::span<const double> rows, std::size_t width) {
  std::vector<double> sums(width);
  for (; !rows.empty(); rows = rows.subspan(width))
    std::ranges::transform(sums, rows, sums.begin(), std::plus{});
  return sums;
}

}  // namespace

Reduction::Reduction(Runtime& runtime, const Tiling& tiling, int width)
    : Reduction(runtime, tiling, width, tiling.block_size()) {}

Reduction::Reduction(Runtime& runtime, const Tiling& tiling, int width, std::int64_t block_size)
    : ranks_(&runtime.ranks()), width_(width) {
  if (block_size == tiling.block_size()) first_block_ = tiling.share().begin / block_size;
  std::vector<Buffer<double>> tiles;
  for (const IndexRange tile : tiling.tiles()) {
    tiles.push_back(runtime.allocate<double>(divide_up(tile.size(), block_size) * width));
  }
  partials_ = TiledVector(std::move(tiles));
}

Partials Reduction::collect() const {
  for (std::size_t tile = 0; tile < partials_.tile_count(); ++tile) fetch_to_host(partials_[tile]);
  const auto width = static_cast<std::size_t>(width_);
  std::vector<double> rows = partials_.to_host();
  Digest digest = extremes_of(rows, width);
  // Blocks that the tiles have cut have no numbers, so each rank counts as one.
  if (!first_block_) rows = column_sums(rows, width);
  add_subtrees(digest, rows, width, static_cast<std::size_t>(first_block_.value_or(ranks_->rank())));
  digest = all_reduce_lists(*ranks_, std::move(digest), [=](Digest& earlier, const Digest& later) {
    join_digests(earlier, later, width);
  });
  const auto all = std::span(digest);
  const std::vector<double> sums = column_sums(all.subspan(2 * width), first_sum + width);
  Partials partials;
  for (std::size_t column = 0; column < width; ++column)
    partials.columns_.push_back({sums[first_sum + column], all[column], all[width + column]});
  return partials;
}

}  // namespace triga
