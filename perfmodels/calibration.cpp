#include "perfmodels/calibration.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "runtime/balance.hpp"
#include "runtime/gathered_vector.hpp"
#include "runtime/grid_field.hpp"
#include "runtime/support/log.hpp"
#include "runtime/vectors/gather_kernels.hpp"

namespace triga::perfmodels {
namespace {

constexpr std::int64_t smallest_tile = 64 << 10;
constexpr std::int64_t growth = 4;
constexpr std::int64_t tiles_per_worker = 2;
/// A problem that is cut into tiles of this size is usually far larger than the caches, so theirs is too.
constexpr std::int64_t streamed_tile = 4 << 20;
constexpr std::int64_t beyond_caches = 192 << 20;
constexpr int repeats = 3;

struct WorkerGroup {
  std::int64_t workers = 0;
  std::int64_t memory = 0;
};

void run_sweep(Runtime& runtime, const Workload& workload, const WorkerGroup& group, double seconds,
               Sweep& sweep) {
  const std::int64_t largest = sweep.kind == DeviceKind::cpu ? 16 << 20 : 64 << 20;
  // A solver holds several times the data of its main task.
  const std::int64_t room =
      std::min(group.memory, runtime.memory_budget()) / 8 / (tiles_per_worker * group.workers);
  const Stopwatch whole;
  for (std::int64_t tile = smallest_tile; tile <= std::min(largest, std::max(room, smallest_tile));
       tile *= growth) {
    const Stopwatch one;
    confine(runtime, sweep.kind, tile);
    const bool streams = sweep.kind == DeviceKind::cpu && tile >= streamed_tile;
    const std::int64_t least = streams ? std::min(beyond_caches, runtime.memory_budget() / 8) : 0;
    workload.exercise(runtime, std::max(least, tile * tiles_per_worker * group.workers));
    runtime.wait();
    ++sweep.sizes;
    sweep.largest_tile = tile;
    sweep.seconds = whole.seconds();
    // The first size also pays for compiling kernels, and says nothing of the next.
    if (sweep.sizes > 1 && sweep.seconds + growth * one.seconds() > seconds) break;
  }
  log::info("{} on {}: tiles of up to {}, in {:.1f} s", workload.name, name_of(sweep.kind),
            format_bytes(sweep.largest_tile), sweep.seconds);
}

template <class Real>
void exercise_grid(Runtime& runtime, std::int64_t bytes) {
  constexpr std::int64_t columns = 256;
  const TiledGrid grid(runtime, GridShape{2, {bytes / columns / 16 + 1, columns, 1}}, 2);
  GridField<Real> field(grid);
  for (int round = 0; round < repeats; ++round) {
    field.assign(GridField<Real>(grid));
    field.exchange_halos();
  }
}

}  // namespace

std::vector<Sweep> calibrate(Runtime& runtime, std::span<const Workload> workloads, double seconds) {
  const int rank = runtime.ranks().rank();
  std::map<DeviceKind, WorkerGroup> groups;
  const auto statistics = runtime.statistics();
  for (const WorkerStatistics& worker : statistics[static_cast<std::size_t>(rank)].workers)
    groups[worker.kind] = {groups[worker.kind].workers + 1, worker.memory_budget};

  std::vector<Sweep> sweeps;
  runtime.ranks().apart([&] {
    const Stopwatch watch;
    for (const auto& [kind, group] : groups) {
      for (std::int32_t workload = 0; workload < std::ssize(workloads); ++workload) {
        const auto sweeps_left = static_cast<double>(groups.size() * workloads.size() - sweeps.size());
        run_sweep(runtime, workloads[workload], group, (seconds - watch.seconds()) / sweeps_left,
                  sweeps.emplace_back(Sweep{rank, workload, kind}));
      }
    }
  });
  return runtime.ranks().all_gather<Sweep>(sweeps);
}

void exercise_runtime(Runtime& runtime, std::int64_t bytes) {
  exercise_grid<double>(runtime, bytes);
  exercise_grid<float>(runtime, bytes);

  const std::int64_t size = runtime.tile_bytes(bytes) / 16;
  Tiling tiling(size, 1, 0, 1);
  tiling.cut_evenly(size / 4);
  GatheredVector vector(runtime, std::make_shared<GatherPlan>(runtime, tiling));
  std::vector<std::int32_t> picks(static_cast<std::size_t>(size / 2));
  std::iota(picks.begin(), picks.end(), 0);
  for (int round = 0; round < repeats; ++round) {
    vector.tiles_to_write().assign(std::vector<double>(static_cast<std::size_t>(size)));
    runtime.submit(detail::gather_pick, read(vector.gathered()), read(runtime.upload<std::int32_t>(picks)),
                   write(runtime.allocate<double>(size / 2)));
  }
}

}  // namespace triga::perfmodels
