#include "codelets/hydro/remap.hpp"
#include "codelets/hydro/tile_task.hpp"
#include "runtime/kernel/packed.hpp"

namespace triga::hydro {
namespace {

/// Nothing crosses a face whose nodes stay, so the cells that a stage leaves out keep the bits that it would
/// have given them.
class RemapTask : TileTask {
 public:
  RemapTask(const TileCycle& work, const Launch& launch, Launcher& launcher)
      : TileTask(work, launch, launcher) {}

  /// A kernel for each stage, over the whole planes that are stirred.
  void run_whole() {
    stirred_[1] = nodes_[1];
    stirred_[2] = nodes_[2];
    planes_at_once_ = tile_.padded[0].size();
    run();
  }

  /// A plane at a time, or a row at a time if most of each row is at rest.
  void run_by_planes() {
    is_by_rows_ = 2 * overlap(widened(stirred_, 3, 3), tile_.cells)[2].size() < tile_.cells[2].size();
    if (!is_by_rows_) stirred_[2] = nodes_[2];
    run();
  }

 private:
  void run() {
    scratch_ = launcher_.scratch(remap_scratch_bytes(tile_));
    if (scheme_.leaks()) launcher_.start(hydro_keep, 2 * size_, state_, next_, escaped_mass * size_);
    aim(overlap(overlap(widened(tile_.cells, 3, 4), nodes_), widened(stirred_, 2, 2)));
    // A sweep uses up two cells at each end of its own axis.
    Box valid = widened(tile_.cells, 3, 3);
    over(overlap(overlap(valid, widened(nodes_, 1, 1)), widened(stirred_, 3, 3)), [&](const Box& part) {
      launcher_.start(hydro_weigh, span_of(part), next_, scratch_, first_of(part), size_, plane_, row_,
                      scheme_.walls);
    });
    for (int turn = 0; turn < 3; ++turn) {
      // Every order of the axes in turn, each followed by its reverse.
      const int axis = static_cast<int>(work_.cycle / 2 + (work_.cycle % 2 == 0 ? turn : 2 - turn)) % 3;
      valid[axis] = widened(tile_.cells, 1, 1)[axis];
      if (!scheme_.is_flat(axis)) sweep(axis, valid);
    }
    const Box settled = overlap(tile_.cells, remapped_around(stirred_));
    over(settled, [&](const Box& part) {
      launcher_.start(hydro_settle, exact_span_of(part), state_, next_, scratch_, first_of(part), size_,
                      plane_, row_, work_.overdraft);
    });
    const Box zones = overlap(settled, mesh_);
    survey(hydro_survey, zones, first_of(zones) + zone_volume * size_,
           narrow(zones[2].begin - tile_.cells[2].begin), 1);
  }

  template <class Start>
  void over(const Box& box, Start start) {
    if (box.empty()) return;
    const std::int64_t rows = is_by_rows_ ? 1 : box[1].size();
    for (std::int64_t plane = box[0].begin; plane < box[0].end; plane += planes_at_once_) {
      Box part = planes_of(box, {plane, plane + planes_at_once_});
      for (std::int64_t row = box[1].begin; row < box[1].end; row += rows) {
        part[1] = {row, row + rows};
        start(part);
      }
    }
  }

  void aim(const Box& nodes) {
    if (scheme_.motion == MeshMotion::eulerian) {
      const Index3 corner = tile_.padded.first();
      return over(nodes, [&](const Box& part) {
        launcher_.start(hydro_restore, span_of(part), scratch_, first_of(part), size_, plane_, row_,
                        first_of(tile_.padded), static_cast<double>(corner[0]),
                        static_cast<double>(corner[1]), static_cast<double>(corner[2]), scheme_.spacing[0],
                        scheme_.spacing[1], scheme_.spacing[2]);
      });
    }
    const Box relaxed = overlap(nodes, work_.relaxed);
    over(relaxed.along == nodes.along ? Box{} : nodes, [&](const Box& part) {
      launcher_.start(hydro_stay, span_of(part), next_, scratch_, first_of(part), size_);
    });
    over(relaxed, [&](const Box& part) {
      launcher_.start(hydro_relax, span_of(part), next_, scratch_, first_of(part), size_, plane_, row_,
                      scheme_.walls, open(0), open(1), open(2), work_.step, narrow(part[1].size()),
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
      launcher_.start(hydro_cross, span_of(part), next_, scratch_, first_of(part), size_, along, left, up,
                      scheme_.leaks() ? scheme_.vacuum : 0);
    });
    over(edges, [&](const Box& part) {
      launcher_.start(hydro_carry, span_of(part), next_, scratch_, first_of(part), size_, along, left, up);
    });
    if (scheme_.leaks() && (scheme_.walls >> 2 * axis & 3) != 3) {
      over(tile_.cells, [&](const Box& part) {
        launcher_.start(hydro_count, span_of(part), next_, scratch_, first_of(part), size_, along);
      });
    }
    over(mixed, [&](const Box& part) {
      launcher_.start(hydro_mix, exact_span_of(part), next_, scratch_, first_of(part), size_, along);
    });
  }

  Box nodes_ = widened(mesh_, 0, 1);
  /// Holds the nodes that may move. Kernels that change the state must cross no cell of the tile beyond it.
  Box stirred_ = work_.relaxed;
  std::int64_t planes_at_once_ = 1;
  bool is_by_rows_ = false;
};

void remap_on_core(const Launch& launch, const DeviceContext& device) {
  RemapTask(unpack_last<TileCycle>(launch), launch, *device.launcher).run_by_planes();
}

void remap_on_accelerator(const Launch& launch, const DeviceContext& device) {
  RemapTask(unpack_last<TileCycle>(launch), launch, *device.launcher).run_whole();
}

}  // namespace

std::int64_t remap_scratch_bytes(const GridTile& tile) {
  return narrow(tile.size * remap_temporaries) * std::int64_t{sizeof(double)};
}

const Codelet& remap_codelet() {
  static constexpr Codelet codelet{
      .name = "hydro_remap",
      .cost = {.flops_per_item = 1400, .staged_bytes_per_item = 6 * sizeof(double) * remap_temporaries},
      .cpu = remap_on_core,
      .cuda = remap_on_accelerator,
      .opencl = remap_on_accelerator,
      .made_of = hydro_cross.codelet};
  return codelet;
}

}  // namespace triga::hydro
