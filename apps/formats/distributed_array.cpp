#include "apps/formats/distributed_array.hpp"

#include <algorithm>
#include <cstring>

namespace triga::formats {

std::vector<Box> pieces_of(const Box& box, std::int64_t most_cells) {
  if (box.empty()) return {};
  // The slowest axis along which a layer is small enough.
  int axis = 0;
  std::int64_t layer = box[1].size() * box[2].size();
  while (layer > most_cells && axis < 2) layer /= box[++axis].size();
  const std::int64_t count = divide_up(box[axis].size(), std::max<std::int64_t>(1, most_cells / layer));
  Box starts = box;
  for (int faster = axis; faster < 3; ++faster) starts[faster].end = starts[faster].begin + 1;
  std::vector<Box> pieces;
  for_each_cell(starts, [&](Index3 start) {
    Box piece = box;
    for (int slower = 0; slower < axis; ++slower) piece[slower] = {start[slower], start[slower] + 1};
    for (std::int64_t part = 0; part < count; ++part) {
      piece[axis] = even_part(box[axis], part, count);
      pieces.push_back(piece);
    }
  });
  return pieces;
}

void copy_into(const Box& box, std::byte* bytes, const DenseCells& cells, std::int64_t cell_bytes) {
  const Layout source = Layout::dense(cells.box);
  const Layout target = Layout::dense(box);
  for_each_row(overlap(box, cells.box), [&](Index3 cell, int axis, std::int64_t length) {
    const std::int64_t run = source.strides[axis] == 1 && target.strides[axis] == 1 ? length : 1;
    for (; length > 0; length -= run, cell[axis] += run) {
      std::memcpy(bytes + target(cell) * cell_bytes, cells.bytes + source(cell) * cell_bytes,
                  static_cast<std::size_t>(run * cell_bytes));
    }
  });
}

void make_cells(Runtime& runtime, const DistributedArray& array, const Box& box, std::byte* bytes) {
  if (box.empty()) return;
  HostBatch::run(runtime, [&](HostBatch& batch) {
    array.submit(batch, box, [&](const Box& piece, std::span<const std::byte> made) {
      copy_into(box, bytes, {piece, made.data()}, array.cell_bytes);
    });
  });
}

std::vector<double> gather(Runtime& runtime, const DistributedArray& array, const Box& box) {
  Ranks& ranks = runtime.ranks();
  const auto part_of = [&](int rank) {
    return array.share_of ? overlap(box, array.share_of(rank)) : rank == 0 ? box : Box{};
  };
  const auto room_for = [&](const Box& cells) {
    return std::vector<double>(static_cast<std::size_t>(cells.size() * array.cell_bytes) / sizeof(double));
  };
  std::vector<double> values = room_for(part_of(ranks.rank()));
  make_cells(runtime, array, part_of(ranks.rank()), reinterpret_cast<std::byte*>(values.data()));
  if (ranks.count() == 1) return values;

  const std::vector<double> by_rank = ranks.gather<double>(values);
  if (ranks.rank() != 0) return {};
  values = room_for(box);
  const auto* next = reinterpret_cast<const std::byte*>(by_rank.data());
  for (int rank = 0; rank < ranks.count(); ++rank) {
    const Box part = part_of(rank);
    copy_into(box, reinterpret_cast<std::byte*>(values.data()), {part, next}, array.cell_bytes);
    next += part.size() * array.cell_bytes;
  }
  return values;
}

}  // namespace triga::formats
