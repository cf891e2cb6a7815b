#include "runtime/grid/regrid.hpp"

#include "runtime/balance.hpp"
#include "runtime/grid/copy_task.hpp"

namespace triga::detail {
namespace {

GridTile tile_at(const TiledGrid& grid, Index3 place) {
  return lay_out_tile(grid.partition().cells_of(place), grid.shape().dimensions, grid.halo());
}

/// The cells that a tile answers for: its own, and those of its halo that lie beyond the grid.
Box domain_of(const TiledGrid& grid, const GridTile& tile) {
  Box domain = tile.cells;
  for (int axis = 0; axis < 3; ++axis) {
    if (domain[axis].begin == 0) domain[axis].begin = tile.padded[axis].begin;
    if (domain[axis].end == grid.shape().cells[axis]) domain[axis].end = tile.padded[axis].end;
  }
  return domain;
}

/// The places of the tiles that hold any of `cells`.
Box places_meeting(const TiledGrid& grid, Box cells) {
  for (int axis = 0; axis < 3; ++axis) {
    const auto& cuts = grid.partition().cuts(axis);
    const auto place_of = [&](std::int64_t cell) {
      return std::min(std::ssize(cuts) - 1,
                      std::ranges::upper_bound(cuts, cell, {}, &IndexRange::end) - cuts.begin());
    };
    cells[axis] = {place_of(cells[axis].begin), place_of(cells[axis].end - 1) + 1};
  }
  return cells;
}

template <class Real>
Buffer<Real> own_buffer(const GridField<Real>& field, Index3 place) {
  const GridPartition& partition = field.grid().partition();
  const int rank = field.grid().runtime().ranks().rank();
  if (partition.owner_of(place) != rank) return {};
  return field[Layout::dense(partition.places_in(partition.share_of(rank)))(place)];
}

/// Where a buffer keeps the cells of a field's components.
struct Side {
  Operand buffer;
  Layout layout;
  std::int64_t component_size = 0;

  [[nodiscard]] Layout from(Index3 first) const { return {layout(first), layout.strides}; }
};

template <class Real>
void submit_copy(const GridField<Real>& field, const Box& cells, const Side& source, const Side& target) {
  CopyTask<Real> task;
  const int from = task.add_buffer(source.buffer);
  const int to = task.add_buffer(target.buffer);
  task.add_copies(from, to,
                  std::array{BoxCopy{cells.shape(), source.from(cells.first()), target.from(cells.first())}},
                  {field.components(), source.component_size, target.component_size});
  task.submit(field.grid().runtime());
}

}  // namespace

template <class Real>
void regrid(const GridField<Real>& from, const GridField<Real>& to) {
  Runtime& runtime = from.grid().runtime();
  const int here = runtime.ranks().rank();
  const auto copy_piece = [&](Index3 old_place, Index3 new_place) {
    const GridTile source = tile_at(from.grid(), old_place);
    const GridTile target = tile_at(to.grid(), new_place);
    const Box cells = overlap(domain_of(from.grid(), source), target.padded);
    const int sender = from.grid().partition().owner_of(old_place);
    const int receiver = to.grid().partition().owner_of(new_place);
    const Buffer<Real> old_tile = own_buffer(from, old_place);
    const Buffer<Real> new_tile = own_buffer(to, new_place);
    const Side old_side{Operand(read(old_tile)), source.layout, source.size};
    const Side new_side{Operand(update(new_tile)), target.layout, target.size};
    if (sender == receiver) {
      if (here == sender) submit_copy(from, cells, old_side, new_side);
      return;
    }
    const std::int64_t size = from.components() * cells.size();
    Buffer<Real> message = here == sender ? runtime.allocate<Real>(size) : Buffer<Real>();
    if (here == sender)
      submit_copy(from, cells, old_side, {Operand(write(message)), Layout::dense(cells), cells.size()});
    message = hand_over(runtime, message, size, sender, receiver);
    if (here == receiver)
      submit_copy(from, cells, {Operand(read(message)), Layout::dense(cells), cells.size()}, new_side);
  };
  for_each_cell(to.grid().partition().places_in(Box::of(to.grid().shape().cells)), [&](Index3 new_place) {
    for_each_cell(places_meeting(from.grid(), tile_at(to.grid(), new_place).padded),
                  [&](Index3 old_place) { copy_piece(old_place, new_place); });
  });
}

template void regrid(const GridField<double>&, const GridField<double>&);
template void regrid(const GridField<float>&, const GridField<float>&);

}  // namespace triga::detail
