#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <vector>

#include "runtime/host_task.hpp"

namespace triga {

/// Runs a kernel in the calling thread, on addresses in main memory.
template <class... Parameters, class... Values>
void run_here(const Kernel<Parameters...>& kernel, Values... values) {
  const auto argument = [](auto value) {
    Argument erased{.bytes = sizeof value};
    std::memcpy(&erased.bits, &value, sizeof value);
    return erased;
  };
  const std::array arguments{argument(Parameters{values})...};
  kernel.codelet->cpu({static_cast<std::int32_t>(kernel.items), arguments, {1, 0}}, {});
}

/// Submits rounds of tasks for cores that share memory. A task names none of the arrays that it uses, only a
/// token, and so it costs the least that a task can. Each round waits for all of the round before, and its
/// tasks must not write what another of them uses.
class Phases {
 public:
  struct Task {
    /// Whose performance model it has.
    const Codelet* codelet = nullptr;
    /// That it reads and writes.
    double bytes = 0;
    /// An ordinary buffer that it also writes, if any.
    const Buffer<double>* output = nullptr;
  };
  using Describe = std::function<Task(std::int64_t round, std::int64_t task)>;
  /// It is destroyed on a worker, so it must hold no buffer.
  using Work = std::function<void(std::int64_t round, std::int64_t task, double* output)>;

  /// Whether this rank has no accelerator.
  static bool are_possible(const Runtime& runtime);

  /// Rounds will have about so many `tasks`, which lie in a row that is shared out between NUMA domains.
  Phases(Runtime& runtime, std::int64_t tasks);
  /// No task runs after it, even if the ranks are failing.
  ~Phases();
  Phases(const Phases&) = delete;
  Phases& operator=(const Phases&) = delete;

  /// The rounds count as one update of the resident buffers that are `used`.
  void submit(std::vector<detail::Storage*> used, std::int64_t rounds, std::int64_t tasks,
              const Describe& describe, Work work);

 private:
  struct Gate;

  void fence(const std::vector<detail::Storage*>& used);

  Runtime& runtime_;
  std::vector<Token> tokens_;
  /// For each place in the row.
  std::vector<std::size_t> token_of_;
  std::shared_ptr<Gate> gate_;
  bool backwards_ = false;
};

}  // namespace triga
