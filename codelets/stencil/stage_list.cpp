#include "codelets/stencil/stage_list.hpp"

#include <algorithm>
#include <limits>

#include "runtime/error.hpp"

namespace triga::stencil {

void Reach::cover(const Reach& from, const Reach& further) {
  for (int axis = 0; axis < 3; ++axis) {
    below[axis] = std::max(below[axis], from.below[axis] + further.below[axis]);
    above[axis] = std::max(above[axis], from.above[axis] + further.above[axis]);
  }
}

Box Reach::around(Box box) const {
  if (box.empty()) return box;
  for (int axis = 0; axis < 3; ++axis)
    box[axis] = {box[axis].begin - below[axis], box[axis].end + above[axis]};
  return box;
}

StageList::StageList(const GridTile& tile, int grid_dimensions, int real_bytes, int resident_blocks)
    : dimensions(grid_dimensions),
      element_bytes(real_bytes),
      blocks_at_once(resident_blocks),
      padded(box_of(tile.within(tile.padded))),
      tile_first(tile.first()),
      tile_plane(dimensions > 1 ? tile.stride(0) : 0),
      tile_row(dimensions > 2 ? tile.stride(1) : 0),
      tile_size(static_cast<int>(tile.size)) {
  if (tile.size > std::numeric_limits<std::int32_t>::max())
    throw InputError("the tiles are too large for a device; give a smaller tile size");
}

int StageList::axis_of(int grid_axis) const {
  constexpr std::array<std::array<int, 3>, 3> axes{{{2, 0, 1}, {0, 2, 1}, {0, 1, 2}}};
  return axes.at(dimensions - 1).at(grid_axis);
}

Box StageList::box_of(const Box& on_grid) const {
  Box box;
  for (int axis = 0; axis < 3; ++axis) box[axis_of(axis)] = on_grid[axis];
  return box;
}

Reach StageList::reach_of(const Reach& on_grid) const {
  Reach reach;
  for (int axis = 0; axis < 3; ++axis) {
    reach.below[axis_of(axis)] = on_grid.below[axis];
    reach.above[axis_of(axis)] = on_grid.above[axis];
  }
  return reach;
}

int StageList::read(int buffer, int first_component, int components) {
  fields.push_back({.components = components, .buffer = buffer, .first_component = first_component});
  return static_cast<int>(fields.size()) - 1;
}

int StageList::add(const Stage& stage, const std::vector<int>& results) {
  const int first = static_cast<int>(fields.size());
  for (const int components : results)
    fields.push_back({.components = components, .stage = static_cast<int>(stages.size())});
  stages.push_back(stage);
  return first;
}

void StageList::write(int field, const Box& cells, int buffer, int first_component) {
  fields[field].buffer = buffer;
  fields[field].first_component = first_component;
  fields[field].written = cells;
}

}  // namespace triga::stencil
