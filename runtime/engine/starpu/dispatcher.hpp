#pragma once

#include <starpu.h>

#include <array>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "runtime/engine/backend.hpp"
#include "runtime/engine/starpu/buffers.hpp"
#include "runtime/engine/starpu/memories.hpp"
#include "runtime/models/trials.hpp"
#include "runtime/support/stopwatch.hpp"

namespace triga::detail {

/// Turns codelets and operands into StarPU tasks, runs them, and times them.
class Dispatcher {
 public:
  Dispatcher(std::span<Worker> workers, ModelRegistry& models, const CacheDirectory& cache, Ranks& ranks,
             Buffers& buffers, const Memories& memories, Throttle& throttle, Recorder* recorder)
      : workers_(workers),
        models_(models),
        cache_(cache),
        ranks_(ranks),
        buffers_(buffers),
        memories_(memories),
        throttle_(throttle),
        recorder_(recorder) {}

  /// As in `Backend`.
  void submit(Submission submission);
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
  /// Takes and returns kinds of device, as StarPU's mask.
  std::uint32_t narrow_to_trial(Entry& entry, const Work& work, std::uint32_t able);
  /// Registers the buffers, and tells the views of their use.
  void prepare(std::span<const Operand> operands);
  void start(starpu_task* task);

  static void apply_affinity(void* task);
  static void note_taken(void* task);
  static void execute(void** buffers, void* task);
  static void note_ended(void* task);
  /// On the worker that has just run the task.
  static void account(Task& record, double seconds, double copy_seconds = 0);
  static void run_with_copies(Task& record, Worker& worker, const Launch& launch);
  static double predict(starpu_task* task, unsigned worker, unsigned implementation);

  std::span<Worker> workers_;
  ModelRegistry& models_;
  const CacheDirectory& cache_;
  Ranks& ranks_;
  Buffers& buffers_;
  const Memories& memories_;
  Throttle& throttle_;
  Recorder* recorder_;
  Stopwatch clock_;
  std::map<const Codelet*, Entry> entries_;
  starpu_codelet fence_{.where = STARPU_NOWHERE, .nbuffers = STARPU_VARIABLE_NBUFFERS, .name = "fence"};
  Trials trials_;
};

}  // namespace triga::detail
