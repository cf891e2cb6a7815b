#include "apps/hydro/snapshot.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "codelets/hydro/hexahedron.hpp"
#include "runtime/exact_sum.hpp"

namespace triga::hydro {
namespace {

/// Puts one component of the cells of `box` in every `stride`th element of `values`, on rank 0.
void gather_into(const Snapshot& snapshot, int component, const Box& box, double* values,
                 std::int64_t stride) {
  const Box cells{snapshot.mesh.to_grid(box.along)};
  const std::vector<double> turned = snapshot.state.gather(cells, component);
  if (turned.empty()) return;
  Layout layout = Layout::dense(box);
  layout.offset *= stride;
  for (std::int64_t& along : layout.strides) along *= stride;
  layout.strides = snapshot.mesh.to_grid(layout.strides);
  copy_cells(cells, turned.data(), Layout::dense(cells), values, layout);
}

/// One component, or the three from `first` on.
std::vector<double> gather_components(const Snapshot& snapshot, int first, int count, const Box& box) {
  const bool is_root = snapshot.mesh.grid().runtime().ranks().rank() == 0;
  std::vector<double> values(static_cast<std::size_t>(is_root ? count * box.size() : 0));
  const std::array axes = snapshot.mesh.to_problem(std::array{0, 1, 2});
  for (int axis = 0; axis < count; ++axis) {
    gather_into(snapshot, first + (count == 3 ? axes[axis] : 0), box, is_root ? &values[axis] : nullptr,
                count);
  }
  return values;
}

/// Calls `visit` with the modes of a vector of the nodes, for each zone of `box` on rank 0.
template <class Visit>
void for_each_zone(const Snapshot& snapshot, int vector, const Box& box, Visit visit) {
  Box nodes = box;
  for (IndexRange& range : nodes.along) ++range.end;
  const std::vector<double> values = gather_components(snapshot, vector, 3, nodes);
  const Layout layout = Layout::dense(nodes);
  for_each_cell(values.empty() ? Box{} : box, [&](Index3 zone) {
    Corners corners{};
    for (int c = 0; c < 8; ++c)
      corners.at[c] =
          vector_at(&values[3 * layout({zone[0] + (c >> 2), zone[1] + (c >> 1 & 1), zone[2] + (c & 1)})], 1);
    visit(modes_of(corners));
  });
}

std::vector<double> zone_means(const Snapshot& snapshot, int vector, const Box& box) {
  std::vector<double> means;
  for_each_zone(snapshot, vector, box, [&](const Modes& modes) {
    means.insert(means.end(), {modes.sum.x / 8, modes.sum.y / 8, modes.sum.z / 8});
  });
  return means;
}

/// The state's positions are from the domain's lower corner, which keeps their digits where that is far away.
std::vector<double> from_origin(std::vector<double> positions, const Problem& problem) {
  for (std::size_t index = 0; index < positions.size(); ++index) positions[index] += problem.lower[index % 3];
  return positions;
}

/// Cold gas ahead of a shock dips below 0 by a trace, which the shock repays. Until then it is shown at 0 and
/// the other zones make up for it in proportion, so the total energy is the state's. Collective.
double find_energy_factor(const Snapshot& snapshot) {
  ExactSum lacking;
  ExactSum held;
  const TiledGrid& grid = snapshot.mesh.grid();
  for (std::size_t index = 0; index < grid.tiles().size(); ++index) {
    const GridTile& tile = grid.tiles()[index];
    const HostView values(read(snapshot.state[index]));
    for_each_cell(tile.cells, [&](Index3 place) {
      const double* cell = &values[tile.layout(place)];
      const double energy = cell[zone_mass * tile.size] * cell[zone_energy * tile.size];
      (energy < 0 ? lacking : held).add(std::abs(energy));
    });
  }
  const double lack = lacking.total(grid.runtime().ranks());
  const double total = held.total(grid.runtime().ranks());
  return lack < total ? 1 - lack / total : 0;
}

bool has_inverted_corner(const Corners& corners) {
  for (int corner = 0; corner < 8; ++corner) {
    const auto edge = [&](int bit) { return minus(corners.at[corner | bit], corners.at[corner & ~bit]); };
    const Vector a = edge(4);
    const Vector b = edge(2);
    const Vector c = edge(1);
    // Not by `inner` and `outer`, whose fma is a library call outside the kernels.
    if (a.x * (b.y * c.z - b.z * c.y) + a.y * (b.z * c.x - b.x * c.z) + a.z * (b.x * c.y - b.y * c.x) < 0)
      return true;
  }
  return false;
}

}  // namespace

Index3 Snapshot::shape_of(Quantity quantity) const {
  Index3 shape = mesh.problem().zones;
  for (std::int64_t& count : shape) count += is_of_nodes(quantity) ? 1 : 0;
  return shape;
}

std::vector<double> Snapshot::gather(Quantity quantity, const Box& box) const {
  const Problem& problem = mesh.problem();
  std::vector<double> values;
  switch (quantity) {
    case Quantity::center:
      return from_origin(zone_means(*this, node_position, box), problem);
    case Quantity::velocity:
      return zone_means(*this, node_velocity, box);
    case Quantity::node_position:
      return from_origin(gather_components(*this, node_position, 3, box), problem);
    case Quantity::node_velocity:
      return gather_components(*this, node_velocity, 3, box);
    case Quantity::specific_energy:
      if (!energy_factor) energy_factor = find_energy_factor(*this);
      values = gather_components(*this, zone_energy, 1, box);
      for (double& energy : values) energy = energy > 0 ? *energy_factor * energy : 0;
      break;
    case Quantity::volume:
      for_each_zone(*this, node_position, box,
                    [&](const Modes& modes) { values.push_back(volume_of(modes)); });
      break;
    case Quantity::density:
      values = gather_components(*this, zone_mass, 1, box);
      std::ranges::transform(values, gather(Quantity::volume, box), values.begin(), std::divides{});
      break;
    case Quantity::pressure:
      values = gather(Quantity::density, box);
      std::ranges::transform(
          values, gather(Quantity::specific_energy, box), values.begin(),
          [&](double density, double energy) { return (problem.gamma - 1) * density * energy; });
  }
  return values;
}

bool Snapshot::is_folded(const Index3& zone) const {
  const std::vector<double> nodes = gather_components(*this, node_position, 3, cube_at(zone, 2));
  Corners corners{};
  for (int c = 0; c < 8 && !nodes.empty(); ++c) corners.at[c] = vector_at(&nodes[3 * c], 1);
  return mesh.grid().runtime().ranks().any(has_inverted_corner(corners));
}

std::int64_t Snapshot::count_folded() const {
  const TiledGrid& grid = mesh.grid();
  std::int64_t count = 0;
  for (std::size_t index = 0; index < grid.tiles().size(); ++index) {
    const GridTile& tile = grid.tiles()[index];
    const HostView values(read(state[index]));
    for_each_cell(overlap(tile.cells, Box::of(mesh.scheme().zones)), [&](Index3 zone) {
      const double* x = &values[node_position * tile.size + tile.layout(zone)];
      if (has_inverted_corner(corners_at(x, static_cast<int>(tile.size), tile.stride(0), tile.stride(1))))
        ++count;
    });
  }
  const std::vector<std::int64_t> counts = grid.runtime().ranks().from_each(count);
  return std::reduce(counts.begin(), counts.end());
}

Totals Snapshot::totals() const {
  ExactSum mass;
  ExactSum energy;
  ExactSum lost_mass;
  ExactSum lost_energy;
  const TiledGrid& grid = mesh.grid();
  for (std::size_t index = 0; index < grid.tiles().size(); ++index) {
    const GridTile& tile = grid.tiles()[index];
    const HostView values(read(state[index]));
    const auto size = static_cast<int>(tile.size);
    for_each_cell(tile.cells, [&](Index3 place) {
      const double* cell = &values[tile.layout(place)];
      double around = 0;
      for (int c = 0; c < 8; ++c)
        around += cell[zone_mass * size - to_corner(c, tile.stride(0), tile.stride(1))];
      const Vector u = vector_at(cell + node_velocity * size, size);
      mass.add(cell[zone_mass * size]);
      energy.add(cell[zone_mass * size] * cell[zone_energy * size]);
      energy.add(around / 16 * (u.x * u.x + u.y * u.y + u.z * u.z));
      if (!mesh.scheme().leaks()) return;
      lost_mass.add(cell[escaped_mass * size]);
      lost_energy.add(cell[escaped_energy * size]);
    });
  }
  Ranks& ranks = grid.runtime().ranks();
  return {mass.total(ranks), energy.total(ranks), lost_mass.total(ranks), lost_energy.total(ranks)};
}

}  // namespace triga::hydro
