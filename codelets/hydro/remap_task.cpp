// The remap on a core, in place. An item's state is at `cell + item` and its temporaries at `work + item`. In
// both, the components lie `size` apart.

#include "codelets/hydro/remap.hpp"
#include "codelets/hydro/tasks.hpp"
#include "codelets/hydro/tile_task.hpp"
#include "runtime/kernel/packed.hpp"

namespace triga::hydro {
namespace {

enum {
  node_target = 0,
  node_mass = 3,
  node_holds = 4,
  node_leeway = 5,
  node_heat = 6,
  /// In the end, the zone's rate.
  zone_volume = 7,
  face_fluxes = 8,
  edge_fluxes = 11,
  remap_temporaries = 15
};

/// Sends a node to its place on the first mesh. The node `corner` lies `first` cells before item 0.
TRIGA_FUNCTION void restore_item(int item, double* work, int size, int plane, int row, int first,
                                 Vector corner, Vector spacing) {
  const Vector place = plus(corner, place_of(first + item, plane, row));
  put_vector(work + item + node_target * size, size,
             vector_of(place.x * spacing.x, place.y * spacing.y, place.z * spacing.z));
}

TRIGA_FUNCTION void stay_item(int item, const double* cell, double* work, int size) {
  put_vector(work + item + node_target * size, size, vector_at(cell + item + node_position * size, size));
}

/// Nodes beyond the box of `rows` and `columns` stay.
TRIGA_FUNCTION void relax_item(int item, const double* cell, double* work, int size, int plane, int row,
                               int walls, Vector open, double step, int rows, int columns) {
  cell += item;
  put_vector(work + item + node_target * size, size,
             relax_node(cell + node_position * size, size, cell + node_velocity * size, size,
                        cell + zone_mass * size, plane, row, walls, open, step,
                        margin_of(item, plane, row, rows, columns)));
}

TRIGA_FUNCTION void weigh_item(int item, const double* cell, double* work, int size, int plane, int row,
                               int walls) {
  cell += item;
  work += item;
  const WeighedNode node = weigh_node(cell + zone_mass * size, cell + zone_energy * size, plane, row, walls);
  work[node_mass * size] = node.mass;
  work[node_holds * size] = node.holds;
  work[node_leeway * size] = node.leeway;
  work[node_heat * size] = 0;
  work[zone_volume * size] = volume_of(modes_of(corners_at(cell + node_position * size, size, plane, row)));
}

TRIGA_FUNCTION void cross_item(int item, const double* cell, double* work, int size, int along, int left,
                               int up, double vacuum) {
  cell += item;
  work += item;
  cross_face(swept_volume(cell + node_position * size, size, work + node_target * size, size, left, up),
             cell + zone_mass * size, cell + zone_energy * size, work + zone_volume * size, along, vacuum,
             work + face_fluxes * size, size);
}

TRIGA_FUNCTION void carry_item(int item, const double* cell, double* work, int size, int along, int left,
                               int up) {
  work += item;
  cross_edge(work + face_fluxes * size + mass_flux * size, cell + item + node_velocity * size, size,
             work + node_mass * size, work + node_leeway * size, along, left, up, work + edge_fluxes * size,
             size);
}

TRIGA_FUNCTION void count_item(int item, double* cell, const double* work, int size, int along) {
  cell += item;
  work += item;
  const Escape escape = escape_from(cell + zone_mass * size, work + node_mass * size,
                                    work + face_fluxes * size, size, work + edge_fluxes * size, size, along);
  cell[escaped_mass * size] += escape.mass;
  cell[escaped_energy * size] += escape.energy;
}

TRIGA_FUNCTION void mix_item(int item, double* cell, double* work, int size, int along) {
  cell += item;
  work += item;
  const MixedZone zone = mix_zone(cell[zone_mass * size], cell[zone_energy * size], work[zone_volume * size],
                                  work + face_fluxes * size, size, along);
  cell[zone_mass * size] = zone.mass;
  cell[zone_energy * size] = zone.energy;
  work[zone_volume * size] = zone.volume;
  const MixedNode node =
      mix_node(vector_at(cell + node_velocity * size, size), work[node_mass * size], work[node_heat * size],
               work[node_holds * size], work + edge_fluxes * size, size, along);
  put_vector(cell + node_velocity * size, size, node.velocity);
  work[node_mass * size] = node.mass;
  work[node_heat * size] = node.heat;
}

TRIGA_FUNCTION void settle_item(int item, const double* earlier, double* cell, double* work, int size,
                                int plane, int row, double overdraft) {
  cell += item;
  work += item;
  const SettledCell settled = settle_cell(
      vector_at(work + node_target * size, size), work + node_heat * size, work + node_mass * size, plane,
      row, cell[zone_mass * size], cell[zone_energy * size], earlier[item + zone_energy * size], overdraft);
  cell[zone_energy * size] = settled.energy;
  work[zone_volume * size] = settled.rate;
  put_vector(cell + node_position * size, size, settled.position);
}

/// Nothing crosses a face whose nodes stay, so the cells that a stage leaves out keep the bits that it would
/// have given them.
class RemapTask : CoreTask {
 public:
  RemapTask(const TileCycle& work, const Launch& launch, Launcher& launcher)
      : CoreTask(work, launch, launcher) {}

  /// A plane at a time, or a row at a time if most of each row is at rest.
  void run() {
    is_by_rows_ = 2 * overlap(widened(stirred_, 3, 3), tile_.cells)[2].size() < tile_.cells[2].size();
    if (!is_by_rows_) stirred_[2] = nodes_[2];
    scratch_ = launcher_.scratch(remap_scratch_bytes(tile_)).as<double*>();
    if (scheme_.leaks()) std::copy_n(state_ + escaped_mass * size_, 2 * size_, next_ + escaped_mass * size_);
    aim(overlap(overlap(widened(tile_.cells, 3, 4), nodes_), widened(stirred_, 2, 2)));
    // A sweep uses up two cells at each end of its own axis.
    Box valid = widened(tile_.cells, 3, 3);
    over(overlap(overlap(valid, widened(nodes_, 1, 1)), widened(stirred_, 3, 3)), [&](const Box& part) {
      for_items<weigh_item>(span_of(part), next_ + first_of(part), scratch_ + first_of(part), size_, plane_,
                            row_, scheme_.walls);
    });
    for (int turn = 0; turn < 3; ++turn) {
      const int axis = swept_axis(work_, turn);
      valid[axis] = widened(tile_.cells, 1, 1)[axis];
      if (!scheme_.is_flat(axis)) sweep(axis, valid);
    }
    const Box settled = overlap(tile_.cells, remapped_around(stirred_));
    over(settled, [&](const Box& part) {
      const std::int32_t first = first_of(part);
      for_items<settle_item>(exact_span_of(part), state_ + first, next_ + first, scratch_ + first, size_,
                             plane_, row_, work_.overdraft);
    });
    const Box zones = overlap(settled, mesh_);
    if (!zones.empty()) survey(zones, scratch_ + first_of(zones) + zone_volume * size_, true);
  }

 private:
  template <class Start>
  void over(const Box& box, Start start) {
    if (box.empty()) return;
    const std::int64_t rows = is_by_rows_ ? 1 : box[1].size();
    for (std::int64_t plane = box[0].begin; plane < box[0].end; ++plane) {
      Box part = planes_of(box, {plane, plane + 1});
      for (std::int64_t row = box[1].begin; row < box[1].end; row += rows) {
        part[1] = {row, row + rows};
        start(part);
      }
    }
  }

  void aim(const Box& nodes) {
    if (scheme_.motion == MeshMotion::eulerian) {
      const auto corner = [&](int axis) { return static_cast<double>(tile_.padded[axis].begin); };
      return over(nodes, [&](const Box& part) {
        for_items<restore_item>(span_of(part), scratch_ + first_of(part), size_, plane_, row_,
                                first_of(part) - first_of(tile_.padded),
                                Vector{corner(0), corner(1), corner(2)},
                                Vector{scheme_.spacing[0], scheme_.spacing[1], scheme_.spacing[2]});
      });
    }
    const Box relaxed = overlap(nodes, work_.relaxed);
    over(relaxed.along == nodes.along ? Box{} : nodes, [&](const Box& part) {
      for_items<stay_item>(span_of(part), next_ + first_of(part), scratch_ + first_of(part), size_);
    });
    over(relaxed, [&](const Box& part) {
      for_items<relax_item>(span_of(part), next_ + first_of(part), scratch_ + first_of(part), size_, plane_,
                            row_, scheme_.walls, open_axes(scheme_), work_.step, narrow(part[1].size()),
                            narrow(part[2].size()));
    });
  }

  /// Remaps the zones of `cells` along an axis, and the nodes between them.
  void sweep(int axis, const Box& cells) {
    const std::int32_t along = tile_.stride(axis);
    const std::int32_t left = tile_.stride((axis + 1) % 3);
    const std::int32_t up = tile_.stride((axis + 2) % 3);
    const Box mixed = overlap(overlap(cells, nodes_), widened(stirred_, 1, 1));
    if (mixed.empty()) return;
    Box edges = mixed;
    ++edges[axis].end;
    Box faces = overlap(widened(mixed, 1, 0), cells);
    faces[axis] = {std::max<std::int64_t>(faces[axis].begin, 0), edges[axis].end};
    over(faces, [&](const Box& part) {
      for_items<cross_item>(span_of(part), next_ + first_of(part), scratch_ + first_of(part), size_, along,
                            left, up, scheme_.leaks() ? scheme_.vacuum : 0);
    });
    over(edges, [&](const Box& part) {
      for_items<carry_item>(span_of(part), next_ + first_of(part), scratch_ + first_of(part), size_, along,
                            left, up);
    });
    if (leaks_along(scheme_, axis)) {
      over(tile_.cells, [&](const Box& part) {
        for_items<count_item>(span_of(part), next_ + first_of(part), scratch_ + first_of(part), size_, along);
      });
    }
    over(mixed, [&](const Box& part) {
      for_items<mix_item>(exact_span_of(part), next_ + first_of(part), scratch_ + first_of(part), size_,
                          along);
    });
  }

  Box nodes_ = widened(mesh_, 0, 1);
  /// Holds the nodes that may move. Loops that change the state must cross no cell of the tile beyond it.
  Box stirred_ = work_.relaxed;
  bool is_by_rows_ = false;
};

}  // namespace

void remap_on_core(const Launch& launch, const DeviceContext& device) {
  RemapTask(unpack_last<TileCycle>(launch), launch, *device.launcher).run();
}

std::int64_t remap_scratch_bytes(const GridTile& tile) {
  return narrow(tile.size * remap_temporaries) * std::int64_t{sizeof(double)};
}

}  // namespace triga::hydro
