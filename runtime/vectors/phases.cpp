#include "runtime/vectors/phases.hpp"

#include <algorithm>
#include <mutex>
#include <shared_mutex>

#include "runtime/engine/engine.hpp"
#include "runtime/engine/storage.hpp"
#include "runtime/vectors/partitioned_vector.hpp"

namespace triga {

struct Phases::Gate {
  std::shared_mutex mutex;
  bool is_open = true;
};

bool Phases::are_possible(const Runtime& runtime) {
  return runtime.engine()->placement().accelerators.empty();
}

Phases::Phases(Runtime& runtime, std::int64_t tasks) : runtime_(runtime), gate_(std::make_shared<Gate>()) {
  /// Well below the reads after which a back end fences a buffer by itself, which would halve a round.
  constexpr std::int64_t most_readers = 128;
  tasks = std::max<std::int64_t>(tasks, 1);
  std::int64_t readers = 0;
  for (std::int64_t task = 0; task < tasks; ++task, ++readers) {
    const auto workers = runtime.engine()->numa_workers(task, tasks);
    if (task == 0 || readers == most_readers ||
        workers.data() != tokens_.back().storage()->affinity().workers.data()) {
      tokens_.emplace_back(resident_buffer<char>(runtime, 1))
          .storage()
          ->set_affinity({nullptr, task, workers});
      readers = 0;
    }
    token_of_.push_back(tokens_.size() - 1);
  }
}

Phases::~Phases() {
  // This waits for the tasks, unless they may be waiting for a rank that has failed.
  tokens_.clear();
  const std::unique_lock lock(gate_->mutex);
  gate_->is_open = false;
}

void Phases::fence(const std::vector<detail::Storage*>& used) {
  runtime_.engine()->backend().fence(used);
  for (const Token& token : tokens_) token.storage()->mark_written();
}

void Phases::submit(std::vector<detail::Storage*> used, std::int64_t rounds, std::int64_t tasks,
                    const Describe& describe, Work work) {
  const auto shared = std::make_shared<std::pair<std::shared_ptr<Gate>, Work>>(gate_, std::move(work));
  for (const Token& token : tokens_) used.push_back(token.storage().get());
  // A lone task can name the buffers itself, which costs less than the fences.
  const bool is_alone = tasks == 1;
  std::vector<Operand> operands;
  const auto add_operand = [&](detail::Storage* storage, Access mode) {
    Operand& operand = operands.emplace_back();
    operand.storage = storage;
    operand.mode = mode;
    operand.argument.is_buffer = true;
  };
  const auto submit_task = [&](std::int64_t round, std::int64_t index) {
    const Task task = describe(round, index);
    const bool has_output = task.output != nullptr;
    operands.clear();
    if (is_alone) {
      for (detail::Storage* storage : used) add_operand(storage, Access::update);
    } else {
      add_operand(tokens_[token_of_[index * std::ssize(token_of_) / tasks]].storage().get(), Access::read);
    }
    operands[0].argument.bytes = static_cast<std::size_t>(task.bytes);
    if (has_output) operands.emplace_back(write(*task.output));
    runtime_.engine()->submit(*task.codelet, 1, operands, [=](const Launch& launch) {
      const std::shared_lock lock(shared->first->mutex);
      if (shared->first->is_open)
        shared->second(round, index, has_output ? launch.arguments.back().as<double*>() : nullptr);
    });
  };

  if (is_alone) {
    for (std::int64_t round = 0; round < rounds; ++round) submit_task(round, 0);
    return;
  }
  fence(used);
  for (std::int64_t round = 0; round < rounds; ++round) {
    try {
      // Each round starts where the last ended, on data that is still cached.
      for (std::int64_t task = 0; task < tasks; ++task)
        submit_task(round, backwards_ ? tasks - 1 - task : task);
    } catch (...) {
      // The buffers must outlast the tasks so far.
      fence(used);
      throw;
    }
    fence(used);
    backwards_ = !backwards_;
  }
}

}  // namespace triga
