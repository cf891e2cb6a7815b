#include "codelets/hydro/remap.hpp"
#include "codelets/hydro/tile_task.hpp"
#include "runtime/packed.hpp"

namespace triga::hydro {
namespace {

class RemapTask : TileTask {
 public:
  RemapTask(const TileCycle& work, const Launch& launch, Launcher& launcher)
      : TileTask(work, launch, launcher) {}

  /// Stages take `planes_at_once` planes at a time.
  void run(std::int64_t planes_at_once) {
    planes_at_once_ = planes_at_once;
    scratch_ = launcher_.scratch(remap_scratch_bytes(tile_));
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

template <std::int64_t PlanesAtOnce>
void remap(const Launch& launch, const DeviceContext& device) {
  RemapTask(unpack_last<TileCycle>(launch), launch, *device.launcher).run(PlanesAtOnce);
}

}  // namespace

std::int64_t remap_scratch_bytes(const GridTile& tile) {
  return narrow(tile.size * remap_temporaries) * std::int64_t{sizeof(double)};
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

}  // namespace triga::hydro
