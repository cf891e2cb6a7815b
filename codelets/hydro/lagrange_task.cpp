#include <algorithm>
#include <limits>

#include "codelets/hydro/distortion.hpp"
#include "codelets/hydro/lagrange.hpp"
#include "codelets/hydro/tile_task.hpp"
#include "runtime/kernel/packed.hpp"

namespace triga::hydro {
namespace {

/// A zone that is thinner than this share of the first mesh's thinnest has collapsed.
constexpr double collapse = 1e-8;
/// A zone whose centre is this many first spacings beyond a wall has gone through it.
constexpr double trespass = 0.5;
/// The layers of an ALE mesh under a free surface that keep their subzonal pressures. The halo allows 3.
constexpr std::int32_t surface_layers = 2;
/// A corner with less than this share of the mean is near inversion. An oblique shock leaves about 0.3.
constexpr double pinch = 0.2;
/// The tangents of the angles by which a zone has turned when it is relaxed, and when it locks if it is not.
constexpr double shear = 0.3;
constexpr double locking_shear = 0.6;
/// A core takes a tile in strips whose planes have about this many cells, to keep the forces in its cache.
constexpr std::int64_t strip_cells = 2560;

class LagrangeTask : TileTask {
 public:
  LagrangeTask(const TileCycle& work, const Launch& launch, Launcher& launcher)
      : TileTask(work, launch, launcher) {}

  /// A kernel for each stage, with temporaries for the whole tile.
  void run_whole() {
    reserve(tile_.padded[0].size(), tile_.cells[1].size());
    take(tile_.cells);
    gauge(tile_.padded[0]);
    push(tile_.padded[0]);
    move(tile_.padded[0]);
    heat(tile_.padded[0]);
  }

  /// The stages follow one another, with temporaries for two planes of a strip.
  void run_by_planes() {
    const IndexRange rows = tile_.cells[1];
    const std::int64_t most_rows = std::max<std::int64_t>(strip_cells / row_, 12);
    const std::int64_t strips = (rows.size() + most_rows - 1) / most_rows;
    reserve(2, (rows.size() + strips - 1) / strips);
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
  void reserve(std::int64_t planes, std::int64_t rows) {
    planes_ = planes;
    gauged_planes_ = std::max<std::int64_t>(planes, 3);
    slot_ = planes > 2 ? plane_ : narrow((rows + 5) * row_);
    pitch_ = pitch_for(planes_);
    gauged_pitch_ = pitch_for(gauged_planes_);
    scratch_ = launcher_.scratch(sizeof(double) * narrow(std::int64_t{pitch_} * lagrange_temporaries +
                                                         std::int64_t{gauged_pitch_} * gauge_temporaries));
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
    return slot_among(planes_, box, planes_on);
  }

  [[nodiscard]] std::int32_t gauged_slot_of(const Box& box, int planes_on = 0) const {
    return pitch_ * lagrange_temporaries + slot_among(gauged_planes_, box, planes_on);
  }

  [[nodiscard]] std::int32_t slot_among(std::int64_t planes, const Box& box, int planes_on) const {
    return narrow((box[0].begin + planes_on - corner_[0]) % planes * slot_ +
                  (box[1].begin - corner_[1]) * row_ + box[2].begin - corner_[2]);
  }

  void gauge(IndexRange planes) {
    const Box zones = planes_of(gauged_, planes);
    // Above 1 it would limit the step.
    const double stiffness = std::min(0.6 * scheme_.damping.hourglass, 1.0);
    launcher_.start(hydro_gauge, span_of(zones), state_, scratch_, first_of(zones), size_, plane_, row_,
                    gauged_slot_of(zones), gauged_pitch_, stiffness);
    const Box soft = overlap(overlap(zones, pushed_), widened(work_.relaxed, 0, -1));
    if (soft.empty()) return;
    launcher_.start(hydro_soften, span_of(soft), state_, scratch_, first_of(soft), size_, plane_, row_,
                    gauged_slot_of(soft), gauged_pitch_, narrow(soft[1].size()), narrow(soft[2].size()),
                    scheme_.walls, scheme_.motion == MeshMotion::eulerian ? 0 : surface_layers);
  }

  void push(IndexRange planes) {
    double thinnest = std::numeric_limits<double>::max();
    for (int axis = 0; axis < 3; ++axis) {
      if (!scheme_.is_flat(axis)) thinnest = std::min(thinnest, collapse * scheme_.spacing[axis]);
    }
    const Damping& damping = scheme_.damping;
    const Box zones = planes_of(pushed_, planes);
    if (zones.empty()) return;
    const std::int32_t gauged = gauged_slot_of(zones);
    launcher_.start(hydro_push, span_of(zones), state_, scratch_, first_of(zones), size_, plane_, row_,
                    slot_of(zones), pitch_, gauged, gauged_slot_of(zones, -1) - gauged,
                    gauged_slot_of(zones, 1) - gauged, gauged_pitch_, work_.step, scheme_.gamma, open(0),
                    open(1), open(2), scheme_.motion == MeshMotion::eulerian ? 1.0 : 0.0, thinnest,
                    damping.quadratic_viscosity, damping.linear_viscosity, damping.hourglass);
  }

  void move(IndexRange planes) {
    const Box nodes = planes_of(moved_, planes);
    launcher_.start(hydro_move, span_of(nodes), state_, next_, scratch_, first_of(nodes), size_, plane_, row_,
                    slot_of(nodes), slot_of(nodes, -1), pitch_, work_.step, scheme_.walls);
  }

  void heat(IndexRange planes) {
    const Box zones = planes_of(heated_, planes);
    if (zones.empty()) return;
    const auto wall = [&](int axis, int end) {
      const double outwards = 2 * end - 1;
      if ((scheme_.walls >> (2 * axis + end) & 1) == 0) return outwards * tangled_rate();
      return (static_cast<double>(end * scheme_.zones[axis]) + outwards * trespass) * scheme_.spacing[axis];
    };
    const std::array low{wall(0, 0), wall(1, 0), wall(2, 0)};
    const std::array high{wall(0, 1), wall(1, 1), wall(2, 1)};
    launcher_.start(hydro_heat, span_of(zones), state_, next_, scratch_, first_of(zones), size_, plane_, row_,
                    slot_of(zones), slot_of(zones, 1), pitch_, work_.step, work_.overdraft, low[0], low[1],
                    low[2], high[0], high[1], high[2]);
    survey(hydro_survey, zones, slot_of(zones) + zone_rate * pitch_, 0, 0);
    if (work_.inspection != Inspection::none) inspect(zones);
  }

  /// The marks take the place of the rates.
  void inspect(const Box& zones) {
    const std::int32_t marks = slot_of(zones) + zone_rate * pitch_;
    const auto per_spacing = [&](int axis) { return open(axis) / scheme_.spacing[axis]; };
    const bool relaxes = work_.inspection == Inspection::distorted;
    launcher_.start(hydro_inspect, span_of(zones), next_, scratch_, first_of(zones), size_, plane_, row_,
                    marks, per_spacing(0), per_spacing(1), per_spacing(2), relaxes ? pinch : -tangled_rate(),
                    relaxes ? shear : locking_shear);
    survey(hydro_bracket, zones, marks);
  }

  std::int64_t planes_ = 0;
  std::int64_t gauged_planes_ = 0;
  std::int32_t slot_ = 0;
  std::int32_t gauged_pitch_ = 0;
  std::int32_t pitch_ = 0;
  Index3 corner_{};
  Box gauged_;
  Box pushed_;
  Box moved_;
  Box heated_;
};

void lagrange_on_core(const Launch& launch, const DeviceContext& device) {
  LagrangeTask(unpack_last<TileCycle>(launch), launch, *device.launcher).run_by_planes();
}

void lagrange_on_accelerator(const Launch& launch, const DeviceContext& device) {
  LagrangeTask(unpack_last<TileCycle>(launch), launch, *device.launcher).run_whole();
}

}  // namespace

const Codelet& lagrange_codelet() {
  static constexpr Codelet codelet{
      .name = "hydro_lagrange",
      .cost = {.flops_per_item = 1300, .staged_bytes_per_item = 2 * sizeof(double) * lagrange_temporaries},
      .cpu = lagrange_on_core,
      .cuda = lagrange_on_accelerator,
      .opencl = lagrange_on_accelerator,
      .made_of = hydro_push.codelet};
  return codelet;
}

}  // namespace triga::hydro
