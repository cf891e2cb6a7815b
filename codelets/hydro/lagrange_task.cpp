// The Lagrangian step on a core. An item's state is at `cell + item`, and its temporaries at `work + item`.

#include <algorithm>

#include "codelets/hydro/tasks.hpp"
#include "codelets/hydro/tile_task.hpp"
#include "runtime/kernel/packed.hpp"

namespace triga::hydro {
namespace {

/// A core takes a tile in strips whose planes have about this many cells, to keep the forces in its cache.
constexpr std::int64_t strip_cells = 2560;

enum { corner_force = 0, mean_velocity = 24, zone_rate = 27, lagrange_temporaries = 28 };
/// These are found a plane ahead of the others, so they have their own place and pitch.
enum { zone_compression = 0, zone_stiffness = 1, gauge_temporaries = 2 };

TRIGA_FUNCTION void gauge_item(int item, const double* cell, int size, int plane, int row, double* gauge,
                               int pitch, double stiffness) {
  gauge[item + zone_compression * pitch] = compression_of(cell + item, size, plane, row);
  gauge[item + zone_stiffness * pitch] = stiffness;
}

/// Takes the subzonal pressures from a box of `rows` and `columns`.
TRIGA_FUNCTION void soften_item(int item, const double* masses, int plane, int row, double* stiffness,
                                int rows, int columns, int walls, int depth) {
  const double cover = cover_of(masses + item, plane, row, walls, depth);
  const double kept = stiffness[item];
  stiffness[item] = smaller(cover, margin_of(item, plane, row, rows, columns)) > 0 ? 0 : kept;
}

TRIGA_FUNCTION void push_item(int item, Constants cycle, const double* cell, int size, int plane, int row,
                              double* work, int pitch, const double* gauge, int gauge_pitch, int back,
                              int on) {
  cell += item;
  gauge += item;
  const double roughness =
      roughness_of(gauge + zone_compression * gauge_pitch, cell + zone_mass * size, back, on, plane, row);
  work[item + zone_rate * pitch] =
      push_corners(cycle, cell, size, plane, row, cell[zone_mass * size], cell[zone_energy * size], roughness,
                   gauge[zone_stiffness * gauge_pitch], work + item + corner_force * pitch, pitch);
}

TRIGA_FUNCTION void move_item(int item, const double* cell, double* next, int size, int plane, int row,
                              double* work, int pitch, int back, double step, int walls) {
  const MovedNode node = move_node(cell + item, size, cell + item + zone_mass * size, plane, row,
                                   work + item + corner_force * pitch, pitch, back, step, walls);
  put_vector(next + item + node_position * size, size, node.position);
  put_vector(next + item + node_velocity * size, size, node.velocity);
  put_vector(work + item + mean_velocity * pitch, pitch, node.mean_velocity);
}

TRIGA_FUNCTION void heat_item(int item, Constants cycle, const double* cell, double* next, int size,
                              int plane, int row, double* work, int pitch, int on) {
  next += item;
  work += item;
  const double power =
      power_of(work + corner_force * pitch, pitch, work + mean_velocity * pitch, pitch, on, row);
  const double mass = cell[item + zone_mass * size];
  const HeatedZone zone =
      heat_zone(cycle, modes_of(corners_at(next + node_position * size, size, plane, row)), power, mass,
                cell[item + zone_energy * size], work[zone_rate * pitch]);
  next[zone_mass * size] = mass;
  next[zone_energy * size] = zone.energy;
  work[zone_rate * pitch] = zone.rate;
}

TRIGA_FUNCTION void inspect_item(int item, Tolerance tolerance, const double* cell, int size, int plane,
                                 int row, double* marks) {
  marks[item] = mark_of(corners_at(cell + item + node_position * size, size, plane, row), tolerance);
}

class LagrangeTask : CoreTask {
 public:
  LagrangeTask(const TileCycle& work, const Launch& launch, Launcher& launcher)
      : CoreTask(work, launch, launcher) {}

  /// The stages follow one another, with temporaries for two planes of a strip.
  void run() {
    const IndexRange rows = tile_.cells[1];
    const std::int64_t most_rows = std::max<std::int64_t>(strip_cells / row_, 12);
    const std::int64_t strips = (rows.size() + most_rows - 1) / most_rows;
    reserve((rows.size() + strips - 1) / strips);
    for (std::int64_t strip = 0; strip < strips; ++strip) {
      Box cells = tile_.cells;
      cells[1] = {rows.begin + rows.size() * strip / strips, rows.begin + rows.size() * (strip + 1) / strips};
      take(cells);
      gauge({cells[0].begin - 2, cells[0].begin - 1});
      gauge({cells[0].begin - 1, cells[0].begin});
      for (std::int64_t plane = cells[0].begin - 1; plane <= cells[0].end; ++plane) {
        gauge({plane + 1, plane + 2});
        push({plane, plane + 1});
        move({plane, plane + 1});
        heat({plane - 1, plane});
      }
    }
  }

 private:
  static constexpr std::int64_t kept_planes = 2;
  static constexpr std::int64_t gauged_planes = 3;

  void reserve(std::int64_t rows) {
    slot_ = narrow((rows + 5) * row_);
    pitch_ = pitch_for(kept_planes);
    gauged_pitch_ = pitch_for(gauged_planes);
    const std::int32_t temporaries =
        narrow(std::int64_t{pitch_} * lagrange_temporaries + std::int64_t{gauged_pitch_} * gauge_temporaries);
    scratch_ = launcher_.scratch(sizeof(double) * temporaries).as<double*>();
  }

  /// An odd number of cache lines, so that the temporaries of one cell do not evict each other.
  [[nodiscard]] std::int32_t pitch_for(std::int64_t planes) const {
    return narrow((planes * slot_ + 4 * vector_length) / 16 * 16 + 8);
  }

  /// The zones of `cells` need the nodes around them, which need the forces of the zones around those, which
  /// need the compression of their neighbours.
  void take(const Box& cells) {
    // Rows of temporaries start on whole vectors.
    corner_ = {cells[0].begin - 2, cells[1].begin - 2, cells[2].begin - 4};
    gauged_ = overlap(widened(cells, 2, 2), mesh_);
    pushed_ = overlap(widened(cells, 1, 1), mesh_);
    moved_ = overlap(widened(cells, 0, 1), widened(mesh_, 0, 1));
    heated_ = overlap(cells, mesh_);
  }

  /// Where the temporaries of the first cell of `box` are, or of the cell some planes on.
  [[nodiscard]] std::int32_t slot_of(const Box& box, int planes_on = 0) const {
    return slot_among(kept_planes, box, planes_on);
  }

  [[nodiscard]] std::int32_t gauged_slot_of(const Box& box, int planes_on = 0) const {
    return pitch_ * lagrange_temporaries + slot_among(gauged_planes, box, planes_on);
  }

  [[nodiscard]] std::int32_t slot_among(std::int64_t planes, const Box& box, int planes_on) const {
    return narrow((box[0].begin + planes_on - corner_[0]) % planes * slot_ +
                  (box[1].begin - corner_[1]) * row_ + box[2].begin - corner_[2]);
  }

  void gauge(IndexRange planes) {
    const Box zones = planes_of(gauged_, planes);
    if (zones.empty()) return;
    for_items<gauge_item>(span_of(zones), state_ + first_of(zones), size_, plane_, row_,
                          scratch_ + gauged_slot_of(zones), gauged_pitch_, cycle_.stiffness);
    const Box soft = overlap(overlap(zones, pushed_), softened_zones(work_));
    if (soft.empty()) return;
    for_items<soften_item>(span_of(soft), state_ + first_of(soft) + zone_mass * size_, plane_, row_,
                           scratch_ + gauged_slot_of(soft) + zone_stiffness * gauged_pitch_,
                           narrow(soft[1].size()), narrow(soft[2].size()), scheme_.walls,
                           surface_layers(scheme_));
  }

  void push(IndexRange planes) {
    const Box zones = planes_of(pushed_, planes);
    if (zones.empty()) return;
    const std::int32_t gauged = gauged_slot_of(zones);
    for_items<push_item>(span_of(zones), cycle_, state_ + first_of(zones), size_, plane_, row_,
                         scratch_ + slot_of(zones), pitch_, scratch_ + gauged, gauged_pitch_,
                         gauged_slot_of(zones, -1) - gauged, gauged_slot_of(zones, 1) - gauged);
  }

  void move(IndexRange planes) {
    const Box nodes = planes_of(moved_, planes);
    if (nodes.empty()) return;
    for_items<move_item>(span_of(nodes), state_ + first_of(nodes), next_ + first_of(nodes), size_, plane_,
                         row_, scratch_ + slot_of(nodes), pitch_, slot_of(nodes, -1) - slot_of(nodes),
                         work_.step, scheme_.walls);
  }

  void heat(IndexRange planes) {
    const Box zones = planes_of(heated_, planes);
    if (zones.empty()) return;
    double* work = scratch_ + slot_of(zones);
    for_items<heat_item>(span_of(zones), cycle_, state_ + first_of(zones), next_ + first_of(zones), size_,
                         plane_, row_, work, pitch_, slot_of(zones, 1) - slot_of(zones));
    survey(zones, work + zone_rate * pitch_, false);
    // The marks take the place of the rates.
    if (work_.inspection != Inspection::none) inspect(zones, work + zone_rate * pitch_);
  }

  void inspect(const Box& zones, double* first_mark) {
    for_items<inspect_item>(span_of(zones), tolerance_of(work_), next_ + first_of(zones), size_, plane_, row_,
                            first_mark);
    for_rows(zones, first_mark, [&](const double* marks, double* found) {
      IndexRange marked{0, zones[2].size()};
      while (!marked.empty() && marks[marked.begin] == 0) ++marked.begin;
      while (!marked.empty() && marks[marked.end - 1] == 0) --marked.end;
      found[distorted_begin] = static_cast<double>(marked.begin);
      found[distorted_end] = static_cast<double>(marked.end);
    });
  }

  Constants cycle_ = constants_of(work_);
  std::int32_t slot_ = 0;
  std::int32_t gauged_pitch_ = 0;
  std::int32_t pitch_ = 0;
  Index3 corner_{};
  Box gauged_;
  Box pushed_;
  Box moved_;
  Box heated_;
};

}  // namespace

void lagrange_on_core(const Launch& launch, const DeviceContext& device) {
  LagrangeTask(unpack_last<TileCycle>(launch), launch, *device.launcher).run();
}

}  // namespace triga::hydro
