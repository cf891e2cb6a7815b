#include "codelets/hydro/cycle.hpp"

#include <algorithm>
#include <limits>

#include "codelets/hydro/lagrange.hpp"
#include "codelets/hydro/remap.hpp"
#include "runtime/error.hpp"
#include "runtime/launcher.hpp"
#include "runtime/packed.hpp"

namespace triga::hydro {
namespace {

/// A zone that is thinner than this share of the first mesh's thinnest has collapsed.
constexpr double collapse = 1e-8;
/// A zone whose centre is this many first spacings beyond a wall has gone through it.
constexpr double trespass = 0.5;
/// The layers of an ALE mesh under a free surface that keep their subzonal pressures. The halo allows 4.
constexpr std::int32_t surface_layers = 2;
/// A core takes a tile in strips whose planes have about this many cells, to keep the forces in its cache.
constexpr std::int64_t strip_cells = 2560;
/// Loops are rounded up to whole vectors, into cells that are not needed or are written later.
constexpr std::int64_t vector_length = 8;

std::int32_t narrow(std::int64_t number) {
  if (number > std::numeric_limits<std::int32_t>::max())
    throw InputError("the tiles are too large; give a smaller tile size");
  return static_cast<std::int32_t>(number);
}

Box widened(Box box, std::int64_t before, std::int64_t after) {
  for (IndexRange& range : box.along) range = {range.begin - before, range.end + after};
  return box;
}

Box planes_of(Box box, IndexRange planes) {
  box[0] = {std::max(box[0].begin, planes.begin), std::min(box[0].end, planes.end)};
  return box;
}

/// A running task. Its kernels go over the span of memory from a box's first cell to its last, and what they
/// compute between the box's rows is never used.
class TileTask {
 protected:
  TileTask(const TileCycle& work, const Launch& launch, Launcher& launcher)
      : work_(work),
        scheme_(work.scheme),
        tile_(lay_out_tile(work.cells, 3, scheme_.halo())),
        mesh_(Box::of(scheme_.zones)),
        launcher_(launcher),
        state_(launch.arguments[0]),
        next_(launch.arguments[1]),
        survey_(launch.arguments[2]) {}

  [[nodiscard]] double open(int axis) const { return scheme_.is_flat(axis) ? 0 : 1; }
  [[nodiscard]] std::int32_t first_of(const Box& box) const { return narrow(tile_.layout(box.first())); }
  [[nodiscard]] std::int32_t span_of(const Box& box) const {
    if (box.empty()) return 0;
    const std::int64_t span =
        tile_.layout({box[0].end - 1, box[1].end - 1, box[2].end - 1}) + 1 - first_of(box);
    return narrow((span + vector_length - 1) / vector_length * vector_length);
  }

  void survey(const Box& zones, std::int32_t rates, bool keeps) {
    if (zones.empty()) return;
    const Box all = work_.zones();
    launcher_.start(hydro_survey, narrow(zones[0].size() * zones[1].size()), scratch_, survey_, rates, plane_,
                    row_, narrow(zones[1].size()), narrow(zones[2].size()),
                    narrow(Layout::dense(all)(zones.first()) / all[2].size()), narrow(all[1].size()),
                    keeps ? 1 : 0);
  }

  // NOLINTBEGIN(readability-identifier-naming): private but to the two tasks below
  const TileCycle& work_;
  const Scheme& scheme_;
  GridTile tile_;
  Box mesh_;
  Launcher& launcher_;
  Argument state_;
  Argument next_;
  Argument survey_;
  Argument scratch_;
  std::int32_t size_ = narrow(tile_.size);
  std::int32_t plane_ = tile_.stride(0);
  std::int32_t row_ = tile_.stride(1);
  // NOLINTEND(readability-identifier-naming)
};

class LagrangeTask : TileTask {
 public:
  LagrangeTask(const TileCycle& work, const Launch& launch, Launcher& launcher)
      : TileTask(work, launch, launcher) {}

  /// A kernel for each stage, with temporaries for the whole tile.
  void run_whole() {
    reserve(tile_.padded[0].size(), tile_.cells[1].size());
    take(tile_.cells);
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
      for (std::int64_t plane = cells[0].begin - 1; plane <= cells[0].end; ++plane) {
        push({plane, plane + 1});
        move({plane, plane + 1});
        heat({plane - 1, plane});
      }
    }
  }

 private:
  void reserve(std::int64_t planes, std::int64_t rows) {
    planes_ = planes;
    slot_ = planes > 2 ? plane_ : narrow((rows + 4) * row_);
    // An odd number of cache lines, so that the temporaries of one cell do not evict each other.
    pitch_ = narrow((planes * slot_ + 4 * vector_length) / 16 * 16 + 8);
    scratch_ = launcher_.scratch(narrow(std::int64_t{pitch_} * lagrange_temporaries) * sizeof(double));
  }

  /// The zones of `cells` need the nodes around them, which need the forces of the zones around those.
  void take(const Box& cells) {
    // Rows of temporaries start on whole vectors.
    corner_ = {cells[0].begin - 1, cells[1].begin - 1, cells[2].begin - 4};
    pushed_ = overlap(widened(cells, 1, 1), mesh_);
    moved_ = overlap(widened(cells, 0, 1), widened(mesh_, 0, 1));
    heated_ = overlap(cells, mesh_);
  }

  /// Where the temporaries of the first cell of `box` are, or of the cell some planes on.
  [[nodiscard]] std::int32_t slot_of(const Box& box, int planes_on = 0) const {
    return narrow((box[0].begin + planes_on - corner_[0]) % planes_ * slot_ +
                  (box[1].begin - corner_[1]) * row_ + box[2].begin - corner_[2]);
  }

  void push(IndexRange planes) {
    const Box zones = planes_of(pushed_, planes);

    double thinnest = std::numeric_limits<double>::max();
    for (int axis = 0; axis < 3; ++axis) {
      if (!scheme_.is_flat(axis)) thinnest = std::min(thinnest, collapse * scheme_.spacing[axis]);
    }
    const auto& [quadratic, linear, hourglass] = scheme_.damping;
    // Above 1 it would limit the step.
    const double stiffness = std::min(hourglass / 2, 1.0);
    // After a remap a zone's density is uniform, however unequal its corners. But an ALE mesh leaves a free
    // surface Lagrangian, and nothing else keeps the zones there from crumpling.
    const double inner_stiffness = scheme_.motion == MeshMotion::lagrangian ? stiffness : 0;
    const double surface_stiffness = scheme_.motion == MeshMotion::eulerian ? 0 : stiffness;
    const std::int32_t depth = scheme_.motion == MeshMotion::ale ? surface_layers : 0;
    launcher_.start(hydro_push, span_of(zones), state_, scratch_, first_of(zones), size_, plane_, row_,
                    slot_of(zones), pitch_, work_.step, scheme_.gamma, open(0), open(1), open(2),
                    scheme_.motion == MeshMotion::eulerian ? 1.0 : 0.0, thinnest, quadratic, linear,
                    hourglass, inner_stiffness, surface_stiffness, scheme_.walls, depth);
  }

  void move(IndexRange planes) {
    const Box nodes = planes_of(moved_, planes);
    launcher_.start(hydro_move, span_of(nodes), state_, next_, scratch_, first_of(nodes), size_, plane_, row_,
                    slot_of(nodes), slot_of(nodes, -1), pitch_, work_.step, scheme_.walls);
  }

  void heat(IndexRange planes) {
    const Box zones = planes_of(heated_, planes);
    const auto wall = [&](int axis, int end) {
      const double outwards = 2 * end - 1;
      if ((scheme_.walls >> (2 * axis + end) & 1) == 0) return outwards * tangled_rate();
      return (static_cast<double>(end * scheme_.zones[axis]) + outwards * trespass) * scheme_.spacing[axis];
    };
    launcher_.start(hydro_heat, span_of(zones), state_, next_, scratch_, first_of(zones), size_, plane_, row_,
                    slot_of(zones), slot_of(zones, 1), pitch_, work_.step, wall(0, 0), wall(1, 0), wall(2, 0),
                    wall(0, 1), wall(1, 1), wall(2, 1));
    survey(zones, slot_of(zones) + zone_rate * pitch_, false);
  }

  std::int64_t planes_ = 0;
  std::int32_t slot_ = 0;
  std::int32_t pitch_ = 0;
  Index3 corner_{};
  Box pushed_;
  Box moved_;
  Box heated_;
};

class RemapTask : TileTask {
 public:
  RemapTask(const TileCycle& work, const Launch& launch, Launcher& launcher)
      : TileTask(work, launch, launcher) {}

  /// Stages take `planes_at_once` planes at a time.
  void run(std::int64_t planes_at_once) {
    planes_at_once_ = planes_at_once;
    scratch_ = launcher_.scratch(narrow(tile_.size * remap_temporaries) * sizeof(double));
    if (scheme_.leaks()) launcher_.start(hydro_keep, 2 * size_, state_, next_, escaped_mass * size_);
    aim(overlap(widened(tile_.cells, 3, 4), widened(mesh_, 0, 1)));
    // A sweep uses up two cells at each end of its own axis.
    Box valid = widened(tile_.cells, 3, 3);
    over(overlap(valid, widened(mesh_, 1, 2)), [&](std::int32_t items, std::int32_t first) {
      launcher_.start(hydro_weigh, items, next_, scratch_, first, size_, plane_, row_, scheme_.walls);
    });
    for (int turn = 0; turn < 3; ++turn) {
      // Every order of the axes in turn, each followed by its reverse.
      const int axis = static_cast<int>(work_.cycle / 2 + (work_.cycle % 2 == 0 ? turn : 2 - turn)) % 3;
      valid[axis] = widened(tile_.cells, 1, 1)[axis];
      if (!scheme_.is_flat(axis)) sweep(axis, valid);
    }
    over(tile_.cells, [&](std::int32_t items, std::int32_t first) {
      launcher_.start(hydro_settle, items, next_, scratch_, first, size_, plane_, row_);
    });
    survey(work_.zones(), first_of(work_.zones()) + zone_volume * size_, true);
  }

 private:
  template <class Start>
  void over(const Box& box, Start start) {
    for (std::int64_t plane = box[0].begin; plane < box[0].end; plane += planes_at_once_) {
      const Box part = planes_of(box, {plane, plane + planes_at_once_});
      start(span_of(part), first_of(part));
    }
  }

  void aim(const Box& nodes) {
    const Index3 corner = tile_.padded.first();
    over(nodes, [&](std::int32_t items, std::int32_t first) {
      if (scheme_.motion == MeshMotion::ale) {
        launcher_.start(hydro_relax, items, next_, scratch_, first, size_, plane_, row_, scheme_.walls,
                        open(0), open(1), open(2), work_.step);
      } else {
        launcher_.start(hydro_restore, items, scratch_, first, size_, plane_, row_, first_of(tile_.padded),
                        static_cast<double>(corner[0]), static_cast<double>(corner[1]),
                        static_cast<double>(corner[2]), scheme_.spacing[0], scheme_.spacing[1],
                        scheme_.spacing[2]);
      }
    });
  }

  /// Remaps the zones of `cells` along an axis, and the nodes between them.
  void sweep(int axis, const Box& cells) {
    const std::int32_t along = tile_.stride(axis);
    const std::int32_t left = tile_.stride((axis + 1) % 3);
    const std::int32_t up = tile_.stride((axis + 2) % 3);
    const Box mixed = overlap(cells, widened(mesh_, 0, 1));
    Box faces = overlap(cells, widened(mesh_, 1, 1));
    faces[axis] = {mixed[axis].begin, mixed[axis].end + 1};
    Box edges = mixed;
    edges[axis] = faces[axis];
    over(faces, [&](std::int32_t items, std::int32_t first) {
      launcher_.start(hydro_cross, items, next_, scratch_, first, size_, along, left, up, scheme_.vacuum);
    });
    over(edges, [&](std::int32_t items, std::int32_t first) {
      launcher_.start(hydro_carry, items, next_, scratch_, first, size_, along, left, up);
    });
    if (scheme_.leaks() && (scheme_.walls >> 2 * axis & 3) != 3) {
      over(tile_.cells, [&](std::int32_t items, std::int32_t first) {
        launcher_.start(hydro_count, items, next_, scratch_, first, size_, along);
      });
    }
    over(mixed, [&](std::int32_t items, std::int32_t first) {
      launcher_.start(hydro_mix, items, next_, scratch_, first, size_, along);
    });
  }

  std::int64_t planes_at_once_ = 1;
};

void lagrange_on_core(const Launch& launch, const DeviceContext& device) {
  LagrangeTask(unpack_last<TileCycle>(launch), launch, *device.launcher).run_by_planes();
}

void lagrange_on_accelerator(const Launch& launch, const DeviceContext& device) {
  LagrangeTask(unpack_last<TileCycle>(launch), launch, *device.launcher).run_whole();
}

template <std::int64_t PlanesAtOnce>
void remap(const Launch& launch, const DeviceContext& device) {
  RemapTask(unpack_last<TileCycle>(launch), launch, *device.launcher).run(PlanesAtOnce);
}

}  // namespace

const Codelet& lagrange_codelet() {
  static constexpr Codelet codelet{
      .name = "hydro_lagrange",
      .cost = {.flops_per_item = 1150, .staged_bytes_per_item = 2 * sizeof(double) * lagrange_temporaries},
      .cpu = lagrange_on_core,
      .cuda = lagrange_on_accelerator,
      .opencl = lagrange_on_accelerator,
      .made_of = hydro_push.codelet};
  return codelet;
}

const Codelet& remap_codelet() {
  static constexpr Codelet codelet{
      .name = "hydro_remap",
      .cost = {.flops_per_item = 1400, .staged_bytes_per_item = 6 * sizeof(double) * remap_temporaries},
      .cpu = remap<1>,
      .cuda = remap<TileHints::any>,
      .opencl = remap<TileHints::any>,
      .made_of = hydro_cross.codelet};
  return codelet;
}

std::vector<Operand> operands_of(const TileCycle& work, const Buffer<double>& state,
                                 const Buffer<double>& next, const Buffer<double>& survey) {
  std::vector operands{Operand(read(state)), Operand(update(next)), Operand(update(survey))};
  append_packed(operands, work);
  return operands;
}

}  // namespace triga::hydro
