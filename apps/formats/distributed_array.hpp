#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "runtime/engine/host_batch.hpp"
#include "runtime/grid_field.hpp"

namespace triga::formats {

/// Cuts `box` into boxes of at most `most_cells`, but at least one, that follow one another in C order.
std::vector<Box> pieces_of(const Box& box, std::int64_t most_cells);

/// An array that is never held whole. Host tasks make its cells, on the ranks that have them.
struct DistributedArray {
  /// Is given a box and its cells, in C order.
  using Take = std::function<void(const Box&, std::span<const std::byte>)>;

  /// So many are made at once, which then stay in the cache.
  static constexpr std::int64_t piece_cells = 4096;

  Index3 shape{};
  std::int64_t cell_bytes = 0;
  /// The ranks' shares form a grid. Unset if any rank can make any cell.
  std::function<Box(int rank)> share_of;
  /// Submits tasks that hand `take` each cell of a box, which lies in this rank's share.
  std::function<void(HostBatch&, const Box&, const Take& take)> submit;

  [[nodiscard]] std::int64_t bytes() const { return Box::of(shape).size() * cell_bytes; }
};

/// `values(box)` returns a vector with `cell_bytes` for each cell, and is called from several threads.
template <class Values>
DistributedArray array_of_function(const Index3& shape, std::int64_t cell_bytes, const Values& values) {
  const auto submit = [=](HostBatch& batch, const Box& box, const DistributedArray::Take& take) {
    constexpr std::int64_t task_bytes = 1 << 20;
    for (const Box& part : pieces_of(box, task_bytes / cell_bytes)) {
      batch.submit([=] {
        for (const Box& piece : pieces_of(part, DistributedArray::piece_cells)) {
          const auto made = values(piece);
          take(piece, std::as_bytes(std::span(made)));
        }
      });
    }
  };
  return {shape, cell_bytes, {}, submit};
}

/// As above, with `values(tile, its elements, box)`. `turn` gives a box of the grid in the array's axes. It
/// refers to `field`.
template <class Real, class Turn, class Values>
DistributedArray array_of_field(const GridField<Real>& field, const Index3& shape, std::int64_t cell_bytes,
                                Turn turn, Values values) {
  const auto share_of = [=, &field](int rank) {
    return overlap(turn(field.grid().partition().share_of(rank)), Box::of(shape));
  };
  const auto submit = [=, &field](HostBatch& batch, const Box& box, const DistributedArray::Take& take) {
    for (std::size_t index = 0; index < field.grid().tiles().size(); ++index) {
      const GridTile& tile = field.grid().tiles()[index];
      const Box part = overlap(turn(tile.cells), box);
      if (part.empty()) continue;
      const auto make = [=, &tile](std::span<const Real> elements) {
        for (const Box& piece : pieces_of(part, DistributedArray::piece_cells)) {
          const auto made = values(tile, elements, piece);
          take(piece, std::as_bytes(std::span(made)));
        }
      };
      batch.submit(make, read(field[index]));
    }
  };
  return {shape, cell_bytes, share_of, submit};
}

/// An array of doubles, with each piece replaced by the vector `convert(box, values)`.
template <class Convert>
DistributedArray converted(DistributedArray array, std::int64_t cell_bytes, Convert convert) {
  array.cell_bytes = cell_bytes;
  array.submit = [convert, submit = std::move(array.submit)](HostBatch& batch, const Box& box,
                                                             const DistributedArray::Take& take) {
    submit(batch, box, [convert, take](const Box& piece, std::span<const std::byte> bytes) {
      const auto made =
          convert(piece, {reinterpret_cast<const double*>(bytes.data()), bytes.size() / sizeof(double)});
      take(piece, std::as_bytes(std::span(made)));
    });
  };
  return array;
}

/// The cells of a box, side by side in C order.
struct DenseCells {
  Box box;
  const std::byte* bytes = nullptr;
};

/// Copies those of `cells` that lie in `box` to `bytes`, which holds that box.
void copy_into(const Box& box, std::byte* bytes, const DenseCells& cells, std::int64_t cell_bytes);

/// Fills `bytes` with a box of this rank's share.
void make_cells(Runtime& runtime, const DistributedArray& array, const Box& box, std::byte* bytes);

/// Collective. A box of an array of doubles on rank 0, and nothing on the others.
std::vector<double> gather(Runtime& runtime, const DistributedArray& array, const Box& box);

}  // namespace triga::formats
