#include "apps/hydro/initial_state.hpp"

#include <algorithm>
#include <cmath>

#include "apps/hydro/initial_gas.hpp"
#include "codelets/hydro/hexahedron.hpp"
#include "runtime/host_task.hpp"

namespace triga::hydro {
namespace {

class Painter {
 public:
  Painter(const Mesh& mesh, bool regions_take_whole_zones)
      : mesh_(mesh), problem_(mesh.problem()), gas_(problem_, regions_take_whole_zones) {}

  void paint(const GridTile& tile, std::span<double> state) const {
    // A plane at a time, which keeps two planes of gas and not the whole tile's.
    Box cells = tile.cells;
    for (std::int64_t plane = tile.cells[0].begin; plane < tile.cells[0].end; ++plane) {
      cells[0] = {plane, plane + 1};
      Box around{mesh_.to_problem(cells.along)};
      for (IndexRange& range : around.along) --range.begin;
      const std::vector<ZoneGas> gas = gas_.within(around);
      Layout layout = Layout::dense(around);
      layout.strides = mesh_.to_grid(layout.strides);
      for_each_cell(cells, [&](Index3 cell) {
        std::array<const ZoneGas*, 8> zones{};
        for (int c = 0; c < 8; ++c)
          zones[c] = &gas[layout({cell[0] - (c >> 2), cell[1] - (c >> 1 & 1), cell[2] - (c & 1)})];
        paint_cell(cell, zones, &state[tile.layout(cell)], tile.size);
      });
    }
  }

 private:
  /// The cell's own zone is the first of `zones`.
  void paint_cell(const Index3& cell, const std::array<const ZoneGas*, 8>& zones, double* state,
                  std::int64_t size) const {
    const Index3 node = mesh_.to_problem(cell);
    const Point place = mesh_.to_grid(gas_.place_of(node));
    const Point velocity = mesh_.to_grid(velocity_at(node, zones));
    for (int axis = 0; axis < 3; ++axis) {
      state[(node_position + axis) * size] = place[axis] * mesh_.scheme().spacing[axis];
      state[(node_velocity + axis) * size] = velocity[axis];
    }
    double density = 0;
    for (const Gas& gas : zones[0]->parts()) density += gas.share * gas.density;
    if (density == 0) return;
    double energy = 0;
    for (const Gas& gas : zones[0]->parts()) {
      const bool is_pressure = gas.heat.kind == Heat::Kind::pressure;
      energy += gas.share * gas.density / density *
                (gas.heat.value / (is_pressure ? (problem_.gamma - 1) * gas.density : 1));
    }
    state[zone_mass * size] = density * zone_volume_ * zones[0]->size;
    state[zone_energy * size] = energy;
  }

  /// The mean, by mass, of what the gases in the zones around a node give there.
  [[nodiscard]] Point velocity_at(const Index3& node, const std::array<const ZoneGas*, 8>& zones) const {
    Point velocity{};
    double mass = 0;
    const Region* mover = nullptr;
    Point given{};
    for (const ZoneGas* zone : zones) {
      for (const Gas& gas : zone->parts()) {
        const double own_mass = zone->size * gas.share * gas.density;
        if (own_mass == 0) continue;
        if (gas.mover != mover) given = velocity_of(*gas.mover, node);
        mover = gas.mover;
        mass += own_mass;
        for (int axis = 0; axis < 3; ++axis)
          velocity[axis] += own_mass / mass * (given[axis] - velocity[axis]);
      }
    }
    for (int axis = 0; axis < 3; ++axis) {
      const auto& [low, high] = problem_.boundaries[axis];
      if ((node[axis] == 0 && low == Boundary::reflecting) ||
          (node[axis] == problem_.zones[axis] && high == Boundary::reflecting)) {
        velocity[axis] = 0;
      }
    }
    return velocity;
  }

  [[nodiscard]] Point velocity_of(const Region& region, const Index3& node) const {
    Point velocity = *region.velocity;
    if (region.radial_velocity == 0) return velocity;
    Point position = gas_.place_of(node);
    for (int axis = 0; axis < 3; ++axis)
      position[axis] = problem_.lower[axis] + position[axis] * problem_.spacing(axis);
    const Point offset = problem_.offset(region.center, position);
    const double distance = std::sqrt(offset[0] * offset[0] + offset[1] * offset[1] + offset[2] * offset[2]);
    // A node at the centre, but for rounding, has no direction.
    if (distance <= 1e-9 * std::ranges::min(mesh_.scheme().spacing)) return velocity;
    for (int axis = 0; axis < 3; ++axis) velocity[axis] += region.radial_velocity * (offset[axis] / distance);
    return velocity;
  }

  const Mesh& mesh_;
  const Problem& problem_;
  double zone_volume_ = problem_.spacing(0) * problem_.spacing(1) * problem_.spacing(2);
  InitialGas gas_;
};

}  // namespace

GridField<double> initial_state(const Mesh& mesh, bool regions_take_whole_zones) {
  const TiledGrid& grid = mesh.grid();
  GridField<double> state(grid, mesh.scheme().components());
  const Painter painter(mesh, regions_take_whole_zones);
  submit_and_wait(grid.runtime(), [&] {
    for (std::size_t tile = 0; tile < grid.tiles().size(); ++tile) {
      const auto paint = [&, tile](std::span<double> values) { painter.paint(grid.tiles()[tile], values); };
      submit_on_host(grid.runtime(), paint, update(state[tile]));
    }
  });
  state.exchange_halos();
  return state;
}

}  // namespace triga::hydro
