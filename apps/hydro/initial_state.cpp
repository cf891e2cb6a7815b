#include "apps/hydro/initial_state.hpp"

#include <algorithm>
#include <cmath>

#include "codelets/hydro/hexahedron.hpp"
#include "runtime/host_task.hpp"

namespace triga::hydro {
namespace {

/// In zones. Centres that are equally near but for rounding count alike, which keeps a problem symmetric.
constexpr double tolerance = 1e-9;

/// The zones of a region: those whose centres it holds, or else the nearest.
class Footprint {
 public:
  Footprint(const Problem& problem, const Region& region)
      : problem_(&problem), region_(&region), bounds_(Box::of(problem.zones)) {
    for (int axis = 0; axis < 3 && region.shape == Region::Shape::box; ++axis)
      bounds_[axis] = zones_between(axis, region.lower[axis], region.upper[axis]);
    if (region.shape != Region::Shape::sphere) return;
    Index3 nearest{};
    for (int axis = 0; axis < 3; ++axis)
      nearest[axis] = zones_between(axis, region.center[axis], region.center[axis]).begin;
    reach_ = std::max(region.radius, distance_to(nearest)) * (1 + tolerance);
    for (int axis = 0; axis < 3; ++axis)
      bounds_[axis] = zones_between(axis, region.center[axis] - reach_, region.center[axis] + reach_, 1);
  }

  [[nodiscard]] const Box& bounds() const { return bounds_; }

  [[nodiscard]] bool holds(const Index3& zone) const {
    return bounds_[0].contains(zone[0]) && bounds_[1].contains(zone[1]) && bounds_[2].contains(zone[2]) &&
           (region_->shape != Region::Shape::sphere || distance_to(zone) <= reach_);
  }

  [[nodiscard]] std::int64_t count() const {
    if (region_->shape != Region::Shape::sphere) return bounds_.size();
    std::int64_t zones = 0;
    for_each_cell(bounds_, [&](Index3 zone) { zones += holds(zone) ? 1 : 0; });
    return zones;
  }

 private:
  [[nodiscard]] IndexRange zones_between(int axis, double low, double high, double margin = 0) const {
    const auto last = static_cast<double>(problem_->zones[axis] - 1);
    const auto place = [&](double x) { return (x - problem_->lower[axis]) / problem_->spacing(axis) - 0.5; };
    double first_zone = std::max(std::ceil(place(low) - tolerance - margin), 0.0);
    double last_zone = std::min(std::floor(place(high) + tolerance + margin), last);
    if (first_zone > last_zone) {
      const double middle = std::clamp((place(low) + place(high)) / 2, 0.0, last);
      first_zone = std::round(middle - tolerance);
      last_zone = std::round(middle + tolerance);
    }
    return {static_cast<std::int64_t>(first_zone), static_cast<std::int64_t>(last_zone) + 1};
  }

  [[nodiscard]] double distance_to(const Index3& zone) const {
    double sum = 0;
    for (int axis = 0; axis < 3; ++axis) {
      // On a 2D mesh a sphere is a disc, wherever across the layer its centre is.
      if (problem_->is_flat(axis)) continue;
      const double gap = problem_->lower[axis] - region_->center[axis] +
                         (static_cast<double>(zone[axis]) + 0.5) * problem_->spacing(axis);
      sum += gap * gap;
    }
    return std::sqrt(sum);
  }

  const Problem* problem_;
  const Region* region_;
  Box bounds_;
  double reach_ = 0;
};

struct Gas {
  double density = 0;
  Heat heat;
  /// The region that has set the velocity.
  const Region* mover = nullptr;
};

class Painter {
 public:
  explicit Painter(const Mesh& mesh) : mesh_(mesh), problem_(mesh.problem()) {
    for (const Region& region : problem_.regions) {
      const Footprint& footprint = footprints_.emplace_back(problem_, region);
      Heat& heat = heats_.emplace_back(region.heat.value_or(Heat{}));
      if (heat.kind != Heat::Kind::total_energy) continue;
      const double volume = zone_volume_ * static_cast<double>(footprint.count());
      heat = {Heat::Kind::pressure, (problem_.gamma - 1) * heat.value / volume};
    }
  }

  void paint(const GridTile& tile, std::span<double> state) const {
    // A plane at a time, which keeps two planes of gas and not the whole tile's.
    Box cells = tile.cells;
    for (std::int64_t plane = tile.cells[0].begin; plane < tile.cells[0].end; ++plane) {
      cells[0] = {plane, plane + 1};
      Box around = cells;
      for (IndexRange& range : around.along) --range.begin;
      const std::vector<Gas> gas = gas_in(around);
      const Layout layout = Layout::dense(around);
      for_each_cell(cells, [&](Index3 cell) {
        std::array<const Gas*, 8> zones{};
        for (int c = 0; c < 8; ++c)
          zones[c] = &gas[layout({cell[0] - (c >> 2), cell[1] - (c >> 1 & 1), cell[2] - (c & 1)})];
        paint_cell(cell, zones, &state[tile.layout(cell)], tile.size);
      });
    }
  }

 private:
  /// For a box of the grid. Beyond the mesh there is none.
  [[nodiscard]] std::vector<Gas> gas_in(const Box& box) const {
    std::vector<Gas> gas(static_cast<std::size_t>(box.size()));
    const Layout layout = Layout::dense(box);
    for (std::size_t index = 0; index < footprints_.size(); ++index) {
      const Region& region = problem_.regions[index];
      for_each_cell(overlap(box, {mesh_.to_grid(footprints_[index].bounds().along)}), [&](Index3 cell) {
        if (!footprints_[index].holds(mesh_.to_problem(cell))) return;
        Gas& zone = gas[layout(cell)];
        if (region.density) zone.density = *region.density;
        if (region.heat) zone.heat = heats_[index];
        if (region.velocity) zone.mover = &region;
      });
    }
    return gas;
  }

  /// The cell's own zone is the first of `zones`.
  void paint_cell(const Index3& cell, const std::array<const Gas*, 8>& zones, double* state,
                  std::int64_t size) const {
    const Point velocity = mesh_.to_grid(velocity_at(mesh_.to_problem(cell), zones));
    for (int axis = 0; axis < 3; ++axis) {
      state[(node_position + axis) * size] = static_cast<double>(cell[axis]) * mesh_.scheme().spacing[axis];
      state[(node_velocity + axis) * size] = velocity[axis];
    }
    const Gas& gas = *zones[0];
    if (gas.density == 0) return;
    state[zone_mass * size] = gas.density * zone_volume_;
    state[zone_energy * size] =
        gas.heat.value / (gas.heat.kind == Heat::Kind::pressure ? (problem_.gamma - 1) * gas.density : 1);
  }

  /// The mean, by mass, of what the zones around a node give there.
  [[nodiscard]] Point velocity_at(const Index3& node, const std::array<const Gas*, 8>& zones) const {
    Point velocity{};
    double mass = 0;
    const Region* mover = nullptr;
    Point given{};
    for (const Gas* zone : zones) {
      if (zone->density == 0) continue;
      if (zone->mover != mover) given = velocity_of(*zone->mover, node);
      mover = zone->mover;
      mass += zone->density;
      for (int axis = 0; axis < 3; ++axis)
        velocity[axis] += zone->density / mass * (given[axis] - velocity[axis]);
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
    Point position{};
    for (int axis = 0; axis < 3; ++axis)
      position[axis] = problem_.lower[axis] + static_cast<double>(node[axis]) * problem_.spacing(axis);
    const Point offset = problem_.offset(region.center, position);
    const double distance = std::sqrt(offset[0] * offset[0] + offset[1] * offset[1] + offset[2] * offset[2]);
    if (distance <= tolerance * std::ranges::min(mesh_.scheme().spacing)) return velocity;
    for (int axis = 0; axis < 3; ++axis) velocity[axis] += region.radial_velocity * (offset[axis] / distance);
    return velocity;
  }

  const Mesh& mesh_;
  const Problem& problem_;
  double zone_volume_ = problem_.spacing(0) * problem_.spacing(1) * problem_.spacing(2);
  std::vector<Footprint> footprints_;
  /// With total energies turned into pressures.
  std::vector<Heat> heats_;
};

}  // namespace

GridField<double> initial_state(const Mesh& mesh) {
  const TiledGrid& grid = mesh.grid();
  GridField<double> state(grid, mesh.scheme().components());
  const Painter painter(mesh);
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
