#pragma once

#include <starpu.h>

#include <array>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "runtime/kernel/operand.hpp"
#include "runtime/models/performance_model.hpp"
#include "runtime/models/trials.hpp"
#include "runtime/support/stopwatch.hpp"

namespace triga::detail {

struct Engine;

/// Throws `Error` if a buffer is missing, or is read before anything has written it; StarPU would abort.
void check_operands(const Codelet& codelet, std::span<const Operand> operands);

/// Turns codelets and operands into StarPU tasks, runs them, and times them.
class Dispatcher {
 public:
  explicit Dispatcher(Engine& engine) : engine_(engine) {}

  /// `host_work`, if given, runs in place of the codelet and does not count as compute time. An urgent task
  /// goes before others that are ready.
  void submit(const Codelet& codelet, std::int64_t items, std::span<const Operand> operands,
              std::function<void(const Launch&)> host_work = {}, bool is_urgent = false);
  /// Makes later uses of any of the buffers wait for all earlier uses of all of them. No data moves.
  void fence(std::span<Storage* const> buffers);

 private:
  /// What StarPU and the models know of one codelet.
  struct Entry {
    std::string name;
    starpu_codelet starpu{};
    starpu_perfmodel predictor{};
    /// By worker.
    std::vector<PerformanceModel*> models;
    /// Tasks still to be sent to each kind of device, whatever the scheduler would choose.
    Trials::ByKind<int> trials{};
  };
  struct Task;

  Entry& entry_for(const Codelet& codelet);
  /// The kinds of device, as StarPU's mask, that may take this task.
  std::uint32_t admit(const Codelet& codelet, std::span<const Operand> operands);
  std::uint32_t narrow_to_trial(Entry& entry, const Work& work, std::uint32_t able);
  void hand_over(starpu_task* task);

  static void apply_affinity(void* task);
  static void note_taken(void* task);
  static void execute(void** buffers, void* task);
  static void note_ended(void* task);
  /// On the worker that has just run the task.
  static void account(Task& record, double seconds);
  static double predict(starpu_task* task, unsigned worker, unsigned implementation);

  Engine& engine_;
  Stopwatch clock_;
  std::map<const Codelet*, Entry> entries_;
  starpu_codelet fence_{.where = STARPU_NOWHERE, .nbuffers = STARPU_VARIABLE_NBUFFERS, .name = "fence"};
  Trials trials_;
};

}  // namespace triga::detail
