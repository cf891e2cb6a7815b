#pragma once

// Sharing work out by speed: over the workers of a rank, and between ranks. See docs/balancing.md.

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "runtime/runtime.hpp"
#include "runtime/support/stopwatch.hpp"

namespace triga {

/// The task that takes most of a solver's time, whatever the size of its tile.
struct TypicalTask {
  const Codelet* codelet = nullptr;
  /// Of all its buffers.
  double items_per_byte = 0;
  /// By how much a halo lengthens the work on a tile of so many bytes, if there is one.
  std::function<double(double)> growth;
};

/// Among unlike workers, the size of tile with which their models get through `bytes` soonest. Nothing where
/// `Runtime::tile_bytes` is the answer.
std::optional<std::int64_t> tile_bytes_for(Runtime& runtime, std::int64_t bytes, const TypicalTask& task);

/// When the last of `count` such tasks of `items` each would end, if each went to the worker that would end
/// it first.
double modelled_span(Runtime& runtime, const TypicalTask& task, double items, std::int64_t count);

/// The workers to cut such tasks for: all, but for slow ones that together would add next to nothing.
int count_useful_workers(Runtime& runtime, const TypicalTask& task);

/// Collective. Each rank's speed at such tasks, by its models. Ranks with like workers get the same number,
/// and so do all if balancing is off.
std::vector<double> modelled_speeds(Runtime& runtime, const TypicalTask& task);

/// Whether there are several ranks, and the options let their shares follow measured speeds.
bool follows_measured_speeds(const Runtime& runtime);

/// Watches how fast the ranks get through the rounds of an iteration, and has the work moved when that pays.
class Balancer {
 public:
  /// What a rank holds, in any unit that its time is proportional to, and how long a move is likely to take.
  struct Load {
    double work = 0;
    double move_seconds = 0;
  };
  /// Collective. Redistributes the work in proportion to the ranks' speeds.
  using Move = std::function<void(std::span<const double> speeds)>;

  Balancer(Runtime& runtime, std::function<Load()> load, Move move);

  /// Collective. Call it between rounds. A few times a second it waits for every task, and may call `move`.
  void end_round(double rounds_left);

 private:
  void review(double rounds_left);
  /// Returns the busiest worker's time inside kernels since the last call.
  double start_window();

  Runtime& runtime_;
  std::function<Load()> load_;
  Move move_;
  Stopwatch run_;
  Stopwatch window_;
  std::vector<double> busy_before_;
  std::int64_t rounds_ = 0;
  std::int64_t window_rounds_ = 1;
  /// The speeds in the last window, if they called for a move.
  std::vector<double> suspected_;
  std::optional<double> move_seconds_;
};

namespace detail {
/// Seconds for one such task on `bytes`, on each worker that can run it.
std::vector<double> task_seconds(Engine& engine, const TypicalTask& task, double bytes);
void hand_over(Runtime& runtime, Storage* storage, int from, int to);
}  // namespace detail

/// Collective. Submits the move of a buffer of `size` elements from one rank to another, where it is
/// returned. Only rank `from` looks at `buffer`.
template <class T>
Buffer<T> hand_over(Runtime& runtime, const Buffer<T>& buffer, std::int64_t size, int from, int to) {
  if (from == to) return buffer;
  Buffer<T> moved = runtime.ranks().rank() == to ? runtime.allocate<T>(size) : Buffer<T>();
  detail::hand_over(runtime, (runtime.ranks().rank() == to ? moved : buffer).storage().get(), from, to);
  return moved;
}

/// For calibration: later tasks go to one kind of device if it can run them,
/// and the tile size is the given one.
void confine(Runtime& runtime, DeviceKind kind, std::int64_t tile_bytes);

}  // namespace triga
