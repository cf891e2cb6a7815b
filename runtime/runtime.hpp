#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "runtime/buffer.hpp"
#include "runtime/codelet.hpp"
#include "runtime/kernel/operand.hpp"
#include "runtime/options.hpp"
#include "runtime/progress.hpp"
#include "runtime/ranks.hpp"
#include "runtime/trace/statistics.hpp"
#include "runtime/trace/trace.hpp"

namespace triga {
namespace detail {
class Engine;
}

/// The workers of this rank, and the graph of tasks that they run. A process has one at a time, used from one
/// thread. Tasks run in any order that gives the result of running them as submitted.
class Runtime {
 public:
  /// Collective. Throws `InputError` if the options ask for what the machine does not have.
  explicit Runtime(const RuntimeOptions& options = {});
  /// For a program that needs its `Ranks` first, to report errors from one of them.
  Runtime(const RuntimeOptions& options, std::shared_ptr<Ranks> ranks);

  [[nodiscard]] Ranks& ranks() const;
  [[nodiscard]] const std::string& scheduler() const;

  /// A buffer of this rank's own. It takes memory when it is first written.
  template <class T>
  Buffer<T> allocate(std::int64_t size) {
    return {make_storage(size, sizeof(T), no_owner), size};
  }

  /// A buffer of this rank's own, holding a copy of `values`.
  template <class T>
  Buffer<T> upload(std::span<const T> values) {
    auto buffer = allocate<T>(std::ssize(values));
    std::ranges::copy(values, HostView(write(buffer)).begin());
    return buffer;
  }

  /// Collective. A buffer that lives on rank `owner`. Every rank submits the tasks that use it: they run on
  /// the owner of what they write, which is sent what they read, and cost the other ranks next to nothing.
  template <class T>
  Buffer<T> allocate_on(int owner, std::int64_t size) {
    return {make_storage(size, sizeof(T), owner), size};
  }

  /// Adds a task, and returns before it runs unless many are waiting. A wrong argument count, type or access
  /// mode does not compile. If the task fails, later ones are skipped and the next collective call throws.
  template <class... Parameters, class... Values>
    requires(sizeof...(Parameters) == sizeof...(Values) && (ArgumentFor<Values, Parameters> && ...))
  void submit(const Kernel<Parameters...>& kernel, const Values&... values) {
    const std::array operands{Operand(static_cast<typename detail::Given<Parameters>::Type>(values))...};
    submit(*kernel.codelet, kernel.items, operands);
  }

  /// As above, for a codelet whose arguments are known only at run time.
  void submit(const Codelet& codelet, std::int64_t items, std::span<const Operand> operands);

  /// Collective. Waits for every task, and throws on every rank if one has failed.
  void wait();

  /// Collective. Waits for every task, and leaves them out of the compute time: they only set the problem up.
  void start_compute_clock();

  /// How large to make the tiles of `bytes` of data on this rank: enough of them to keep all workers busy,
  /// each long enough to hide the runtime, and small enough for the memory budgets.
  [[nodiscard]] std::int64_t tile_bytes(std::int64_t bytes) const;

  /// Throws `Error` at once if memory and disk together cannot hold `bytes` more.
  void require_room(double bytes) const;
  [[nodiscard]] std::int64_t memory_budget() const;

  /// A bar that is drawn on rank 0, if the options ask for it and stderr is a terminal.
  [[nodiscard]] Progress progress(std::string label) const;

  /// Collective. Waits for every task, and describes every rank.
  std::vector<RankStatistics> statistics();
  /// Collective. Waits for every task. Gives rank 0 the events of all ranks, if
  /// `RuntimeOptions::records_trace`.
  std::vector<RankTrace> trace();

  [[nodiscard]] const std::shared_ptr<detail::Engine>& engine() const { return engine_; }

 private:
  static constexpr int no_owner = -1;

  std::shared_ptr<detail::Storage> make_storage(std::int64_t size, std::size_t element_size, int owner);

  std::shared_ptr<detail::Engine> engine_;
};

}  // namespace triga
