#include "apps/hydro/snapshot.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <mutex>

#include "codelets/hydro/hexahedron.hpp"
#include "runtime/all_reduce.hpp"
#include "runtime/exact_sum.hpp"

namespace triga::hydro {
namespace {

/// A tile of the state, in the problem's axes.
class TileGas {
 public:
  TileGas(const Mesh& mesh, const GridTile& tile, const double* elements, double energy_factor)
      : problem_(mesh.problem()),
        layout_{tile.layout.offset, mesh.to_problem(tile.layout.strides)},
        axes_(mesh.to_problem(std::array{0, 1, 2})),
        size_(tile.size),
        elements_(elements),
        energy_factor_(energy_factor) {}

  [[nodiscard]] std::vector<double> values_of(Quantity quantity, const Box& box) const {
    std::vector<double> values;
    values.reserve(static_cast<std::size_t>(box.size() * components_of(quantity)));
    for_each_cell(box, [&](Index3 cell) {
      const std::int64_t at = layout_(cell);
      if (components_of(quantity) == 1) return values.push_back(scalar(quantity, at));
      const Vector found = vector(quantity, at);
      for (const double component : {found.x, found.y, found.z}) values.push_back(component);
    });
    return values;
  }

 private:
  [[nodiscard]] double scalar(Quantity quantity, std::int64_t at) const {
    if (quantity == Quantity::specific_energy) return energy(at);
    const double volume = volume_of(modes(node_position, at));
    if (quantity == Quantity::volume) return volume;
    const double density = elements_[zone_mass * size_ + at] / volume;
    return quantity == Quantity::density ? density : (problem_.gamma - 1) * density * energy(at);
  }

  [[nodiscard]] Vector vector(Quantity quantity, std::int64_t at) const {
    const bool is_place = quantity == Quantity::center || quantity == Quantity::node_position;
    const int first = is_place ? node_position : node_velocity;
    const Vector found = is_of_nodes(quantity) ? at_node(first, at) : times(1.0 / 8, modes(first, at).sum);
    // The state's positions are from the domain's lower corner, which keeps their digits where that is far
    // away.
    const Point& lower = problem_.lower;
    return is_place ? plus(found, vector_of(lower[0], lower[1], lower[2])) : found;
  }

  [[nodiscard]] double energy(std::int64_t at) const {
    const double held = elements_[zone_energy * size_ + at];
    return held > 0 ? energy_factor_ * held : 0;
  }

  [[nodiscard]] Vector at_node(int first, std::int64_t at) const {
    const auto along = [&](int axis) { return elements_[(first + axes_[axis]) * size_ + at]; };
    return vector_of(along(0), along(1), along(2));
  }

  [[nodiscard]] Modes modes(int first, std::int64_t at) const {
    const Index3& strides = layout_.strides;
    Corners corners;
    for (int c = 0; c < 8; ++c)
      corners.at[c] =
          at_node(first, at + (c >> 2) * strides[0] + (c >> 1 & 1) * strides[1] + (c & 1) * strides[2]);
    return modes_of(corners);
  }

  const Problem& problem_;
  Layout layout_;
  std::array<int, 3> axes_;
  std::int64_t size_;
  const double* elements_;
  double energy_factor_;
};

/// Collective. `add(sums, tile, the elements of a cell)` is called in tasks, for every cell.
template <std::size_t Count, class Add>
std::array<double, Count> sum_over_cells(const GridField<double>& state, Add add) {
  const TiledGrid& grid = state.grid();
  std::array<ExactSum, Count> all;
  std::mutex mutex;
  HostBatch::run(grid.runtime(), [&](HostBatch& batch) {
    for (std::size_t index = 0; index < grid.tiles().size(); ++index) {
      const auto sum_tile = [&, &tile = grid.tiles()[index]](std::span<const double> elements) {
        std::array<ExactSum, Count> own;
        for_each_cell(tile.cells, [&](Index3 place) { add(own, tile, &elements[tile.layout(place)]); });
        const std::scoped_lock lock(mutex);
        for (std::size_t sum = 0; sum < Count; ++sum) all[sum].add(own[sum]);
      };
      batch.submit(sum_tile, read(state[index]));
    }
  });
  std::array<double, Count> totals{};
  for (std::size_t sum = 0; sum < Count; ++sum) totals[sum] = all[sum].total(grid.runtime().ranks());
  return totals;
}

/// Cold gas ahead of a shock dips below 0 by a trace, which the shock repays. Until then it is shown at 0 and
/// the other zones make up for it in proportion, so the total energy is the state's. Collective.
double find_energy_factor(const Snapshot& snapshot) {
  const auto [lack, total] =
      sum_over_cells<2>(snapshot.state, [](auto& sums, const GridTile& tile, const double* cell) {
        const double energy = cell[zone_mass * tile.size] * cell[zone_energy * tile.size];
        sums[energy < 0 ? 0 : 1].add(std::abs(energy));
      });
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

/// Collective. Of some zones, in the grid's axes.
std::int64_t count_folded_in(const GridField<double>& state, const Box& zones) {
  const TiledGrid& grid = state.grid();
  std::atomic<std::int64_t> count = 0;
  HostBatch::run(grid.runtime(), [&](HostBatch& batch) {
    for (std::size_t index = 0; index < grid.tiles().size(); ++index) {
      const GridTile& tile = grid.tiles()[index];
      const auto count_tile = [&](std::span<const double> elements) {
        std::int64_t own = 0;
        for_each_cell(overlap(tile.cells, zones), [&](Index3 zone) {
          const double* x = &elements[node_position * tile.size + tile.layout(zone)];
          if (has_inverted_corner(corners_at(x, static_cast<int>(tile.size), tile.stride(0), tile.stride(1))))
            ++own;
        });
        count += own;
      };
      if (!overlap(tile.cells, zones).empty()) batch.submit(count_tile, read(state[index]));
    }
  });
  return sum_over(grid.runtime().ranks(), count.load());
}

}  // namespace

Index3 Snapshot::shape_of(Quantity quantity) const {
  Index3 shape = mesh.problem().zones;
  for (std::int64_t& count : shape) count += is_of_nodes(quantity) ? 1 : 0;
  return shape;
}

formats::DistributedArray Snapshot::array_of(Quantity quantity) const {
  if (!energy_factor && (quantity == Quantity::specific_energy || quantity == Quantity::pressure))
    energy_factor = find_energy_factor(*this);
  return formats::array_of_field(
      state, shape_of(quantity), components_of(quantity) * std::int64_t{sizeof(double)},
      [&turned = mesh](const Box& cells) { return Box{turned.to_problem(cells.along)}; },
      [&turned = mesh, quantity, factor = energy_factor.value_or(1)](
          const GridTile& tile, std::span<const double> elements, const Box& box) {
        return TileGas(turned, tile, elements.data(), factor).values_of(quantity, box);
      });
}

std::vector<double> Snapshot::gather(Quantity quantity, const Box& box) const {
  return formats::gather(mesh.grid().runtime(), array_of(quantity), box);
}

bool Snapshot::is_folded(const Index3& zone) const {
  return count_folded_in(state, cube_at(mesh.to_grid(zone), 1)) > 0;
}

std::int64_t Snapshot::count_folded() const {
  return count_folded_in(state, Box::of(mesh.scheme().zones));
}

Totals Snapshot::totals() const {
  const auto add = [leaks = mesh.scheme().leaks()](auto& sums, const GridTile& tile, const double* cell) {
    auto& [mass, energy, lost_mass, lost_energy] = sums;
    const auto size = static_cast<int>(tile.size);
    double around = 0;
    for (int c = 0; c < 8; ++c)
      around += cell[zone_mass * size - to_corner(c, tile.stride(0), tile.stride(1))];
    const Vector u = vector_at(cell + node_velocity * size, size);
    mass.add(cell[zone_mass * size]);
    energy.add(cell[zone_mass * size] * cell[zone_energy * size]);
    energy.add(around / 16 * (u.x * u.x + u.y * u.y + u.z * u.z));
    if (!leaks) return;
    lost_mass.add(cell[escaped_mass * size]);
    lost_energy.add(cell[escaped_energy * size]);
  };
  const auto sums = sum_over_cells<4>(state, add);
  return {sums[0], sums[1], sums[2], sums[3]};
}

}  // namespace triga::hydro
