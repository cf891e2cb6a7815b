#include "runtime/balance/tile_size.hpp"

#include <algorithm>
#include <tuple>

#include "runtime/engine/engine.hpp"
#include "runtime/support/numbers.hpp"
#include "runtime/support/partition.hpp"

namespace triga {
namespace {

/// Room in a budget for the tile in use, the ones on their way in and out, and vectors.
constexpr std::int64_t tiles_per_budget = 8;
constexpr std::int64_t largest_cpu_tile = 16 * mebibyte;

std::int64_t largest_in_memory(const detail::Engine& engine) {
  std::int64_t tile = engine.placement().memory / (tiles_per_budget * std::ssize(engine.workers()));
  for (const auto& device : engine.placement().accelerators)
    tile = std::min(tile, device.memory / tiles_per_budget);
  return tile;
}

/// A few tiles for each worker, whatever its speed.
std::int64_t size_by_count(const detail::Engine& engine, std::int64_t bytes) {
  /// Reading this much takes a core several times as long as scheduling the task.
  constexpr std::int64_t smallest_tile = 512 * kibibyte;
  /// Like workers gain nothing from several tiles each that are smaller than this.
  constexpr std::int64_t usual_tile = 4 * mebibyte;
  constexpr std::int64_t largest_gpu_tile = 128 * mebibyte;
  /// The workers wait for half a tile each at the end of a sweep.
  constexpr std::int64_t tiles_per_worker = 16;
  const auto& accelerators = engine.placement().accelerators;
  const auto workers = std::ssize(engine.workers());
  const bool has_gpu = std::ranges::any_of(accelerators, [](const auto& device) { return !device.is_cpu; });

  const std::int64_t wanted = bytes / workers / (accelerators.empty() ? usual_tile : smallest_tile);
  const std::int64_t tiles =
      workers == 1 ? 1 : workers * std::clamp<std::int64_t>(wanted, 1, tiles_per_worker);
  return std::min(
      std::clamp(divide_up(bytes, tiles), smallest_tile, has_gpu ? largest_gpu_tile : largest_cpu_tile),
      largest_in_memory(engine));
}

/// The least multiple of the workers for which the tiles are small enough.
std::int64_t size_by_level(const detail::Engine& engine, const TileNeeds& needs) {
  const auto workers = std::ssize(engine.workers());
  const std::int64_t needed = std::max<std::int64_t>(1, divide_up(needs.bytes, needs.largest));
  const std::int64_t level = divide_up(needed, workers) * workers;
  return divide_up(needs.bytes, std::max(needed, std::min(level, needs.bytes / needs.smallest_level_tile)));
}

/// Nothing unless the workers are unlike, and there is a task to model.
std::optional<std::int64_t> size_by_models(detail::Engine& engine, std::int64_t bytes,
                                           const TypicalTask& task) {
  constexpr std::int64_t smallest_tile = 256 * kibibyte;
  constexpr std::int64_t most_tiles = 4096;
  /// Smaller tiles must gain this much, since the models do not see all that they cost.
  constexpr double least_gain = 1.05;
  if (engine.placement().accelerators.empty() || task.codelet == nullptr) return std::nullopt;

  const std::int64_t largest = size_by_count(engine, TileNeeds::unlimited);
  const std::int64_t fewest = std::max<std::int64_t>(1, divide_up(bytes, largest));
  std::int64_t best = fewest;
  double best_seconds = infinity;
  for (std::int64_t tiles = fewest; tiles <= most_tiles && bytes / tiles >= smallest_tile;
       tiles += 1 + tiles / 16) {
    const auto seconds =
        detail::task_seconds(engine, task, static_cast<double>(bytes) / static_cast<double>(tiles));
    if (seconds.empty()) break;
    const double end = ListScheduler::with_equal_tasks(seconds, tiles).makespan();
    if (end * least_gain < best_seconds) std::tie(best, best_seconds) = std::pair(tiles, end);
  }
  return std::clamp(divide_up(bytes, best), std::min(smallest_tile, largest), largest);
}

std::int64_t quickest_size(detail::Engine& engine, const TileNeeds& needs) {
  if (const auto modelled = size_by_models(engine, needs.bytes, needs.task)) return *modelled;
  if (needs.smallest_level_tile > 0) return size_by_level(engine, needs);
  const double bytes = needs.coarseness * static_cast<double>(needs.bytes);
  return size_by_count(engine, static_cast<std::int64_t>(std::min<double>(bytes, TileNeeds::unlimited)));
}

/// Each worker's part of the bytes, by its speed. Cores get none if they would add little to the GPUs.
std::vector<std::int64_t> shares_by_speed(detail::Engine& engine, const TileNeeds& needs,
                                          std::int64_t shared_bytes, double least_gain) {
  /// Of a slow bus, since to leave the cores out loses little.
  constexpr double bus_bytes_per_second = 6e9;
  const auto workers = engine.workers();
  const std::vector<double> seconds =
      detail::task_seconds(engine, needs.task, static_cast<double>(needs.bytes));
  if (seconds.size() != workers.size()) return {};
  double of_gpus = 0;
  double of_cores = 0;
  for (std::size_t worker = 0; worker < workers.size(); ++worker)
    (workers[worker].is_gpu ? of_gpus : of_cores) += 1 / seconds[worker];
  const double on_bus = 2 * static_cast<double>(shared_bytes) / bus_bytes_per_second;
  if (least_gain * (1 / (of_gpus + of_cores) + on_bus) > 1 / of_gpus) of_cores = 0;
  std::vector<std::int64_t> shares(workers.size());
  for (std::size_t worker = 0; worker < workers.size(); ++worker) {
    if (!workers[worker].is_gpu && of_cores == 0) continue;
    shares[worker] = static_cast<std::int64_t>(static_cast<double>(needs.bytes) *
                                               (1 / seconds[worker] / (of_gpus + of_cores)));
  }
  return shares;
}

}  // namespace

std::vector<std::int64_t> choose_tiles_for_gpus(const Runtime& runtime, const TileNeeds& needs,
                                                std::int64_t shared_bytes) {
  constexpr std::int64_t smallest_share = 256 * kibibyte;
  constexpr std::int64_t migrating_tiles_per_share = 4;
  /// MPI counts in 32 bits.
  constexpr std::int64_t largest_message = 2000 * mebibyte;
  detail::Engine& engine = *runtime.engine();
  const auto workers = engine.workers();
  const auto gpus = std::ranges::count_if(workers, &detail::Worker::is_gpu);
  if (gpus == 0 || engine.options().tile_bytes || needs.bytes <= largest_cpu_tile) return {};
  const std::vector<std::int64_t> shares = shares_by_speed(engine, needs, shared_bytes, 1.05);
  const Resources resources = resources_of(runtime);
  bool fits = needs.bytes <= resources.resident_bytes;
  for (std::size_t worker = 0; worker < shares.size(); ++worker) {
    if (shares[worker] > 0 && shares[worker] < smallest_share) return {};
    fits &= !workers[worker].is_gpu || shares[worker] <= workers[worker].statistics.memory_budget / 4 * 3;
  }
  // Without an affinity, a core might take a GPU's tile.
  if (gpus < std::ssize(workers) && !(fits && engine.uses_affinity())) return {};

  // A tile that is rewritten exists twice, and a task has vectors beside it.
  const std::int64_t room = std::min(resources.task_bytes, resources.resident_bytes / 2) / 10 * 9;
  std::int64_t largest = std::min(needs.largest, fits ? room : largest_in_memory(engine));
  for (const detail::Worker& worker : workers) largest = std::min(largest, worker.largest_buffer / 10 * 9);
  if (needs.migrates && runtime.ranks().count() > 1)
    largest = std::min({largest, largest_message, divide_up(needs.bytes, migrating_tiles_per_share)});
  std::vector<std::int64_t> tiles;
  for (std::size_t worker = 0; worker < shares.size(); ++worker) {
    const std::int64_t count =
        divide_up(shares[worker], workers[worker].is_gpu ? largest : std::min(largest, largest_cpu_tile));
    if (count > 0) tiles.insert(tiles.end(), count, divide_up(shares[worker], count));
  }
  return tiles;
}

std::int64_t largest_grid_tile_for_gpus(const Runtime& runtime) {
  /// Room for a task's halos and temporaries, and for the next task's buffers.
  constexpr int tiles_per_task = 8;
  /// A task has two buffers or more. MPI counts one's bytes in 32 bits, halos included.
  constexpr std::int64_t largest_tile = 3072 * mebibyte;
  const auto workers = runtime.engine()->workers();
  if (std::ranges::none_of(workers, &detail::Worker::is_gpu)) return 0;
  std::int64_t largest = std::min(largest_tile, largest_tile_bytes(resources_of(runtime), tiles_per_task));
  for (const detail::Worker& worker : workers) largest = std::min(largest, worker.largest_buffer / 2);
  return largest;
}

std::int64_t count_tiles_for_gpus(const Runtime& runtime, const TileNeeds& needs, double least_gain) {
  /// More would not fit on a GPU, and the cores then help.
  constexpr std::int64_t most_beside_cores = 16;
  detail::Engine& engine = *runtime.engine();
  const auto workers = engine.workers();
  const auto gpus = std::ranges::count_if(workers, &detail::Worker::is_gpu);
  if (gpus == 0 || engine.options().tile_bytes || needs.task.codelet == nullptr) return 0;
  if (gpus < std::ssize(workers) && !engine.uses_affinity()) return 0;
  const std::vector<std::int64_t> shares = shares_by_speed(engine, needs, 0, least_gain);
  if (shares.empty() || std::ranges::count(shares, 0) != std::ssize(workers) - gpus ||
      std::ranges::count(shares, std::ranges::max(shares)) != gpus)
    return 0;
  const std::int64_t each = divide_up(needs.bytes, gpus * largest_grid_tile_for_gpus(runtime));
  if (each > most_beside_cores && gpus < std::ssize(workers)) return 0;
  // With several tiles, a GPU works on one while another's halo is on its way. Smaller ones would not fill
  // it.
  constexpr std::int64_t for_overlap = 6;
  constexpr std::int64_t smallest_for_overlap = 32 * mebibyte;
  const bool has_neighbours = gpus > 1 || runtime.ranks().count() > 1;
  return gpus * std::max(each, has_neighbours
                                   ? std::min(for_overlap, needs.bytes / gpus / smallest_for_overlap)
                                   : 1);
}

std::int64_t choose_tile_bytes(const Runtime& runtime, const TileNeeds& needs) {
  constexpr std::int64_t migrating_tiles_per_share = 16;
  constexpr std::int64_t smallest_migrating_tile = mebibyte;
  detail::Engine& engine = *runtime.engine();
  if (const auto asked = engine.options().tile_bytes) return std::min(*asked, needs.largest);
  std::int64_t tile = std::min(quickest_size(engine, needs), needs.largest);
  if (needs.migrates && runtime.ranks().count() > 1)
    tile = std::min(tile, std::max(smallest_migrating_tile, needs.bytes / migrating_tiles_per_share + 1));
  return tile;
}

std::int64_t largest_tile_bytes(const Resources& resources, int tiles_per_task) {
  return std::min(resources.task_bytes / tiles_per_task, resources.tile_bytes.value_or(TileNeeds::unlimited));
}

std::int64_t Runtime::tile_bytes(std::int64_t bytes) const {
  return choose_tile_bytes(*this, {.bytes = bytes});
}

std::optional<std::int64_t> tile_bytes_for(Runtime& runtime, std::int64_t bytes, const TypicalTask& task) {
  detail::Engine& engine = *runtime.engine();
  return engine.options().tile_bytes ? std::nullopt : size_by_models(engine, bytes, task);
}

}  // namespace triga
