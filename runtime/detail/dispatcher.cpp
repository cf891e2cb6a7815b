#include "runtime/detail/dispatcher.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <memory>

#include "runtime/detail/engine.hpp"
#include "runtime/detail/storage.hpp"
#include "runtime/error.hpp"

namespace triga::detail {
namespace {

constexpr NominalRates core_rates{.flops_per_second = 20e9, .bytes_per_second = 10e9};
constexpr NominalRates gpu_rates{.flops_per_second = 2e12, .bytes_per_second = 500e9};

/// Taking a task and releasing its data, which kernel timings leave out.
constexpr double core_overhead_seconds = 3e-6;
constexpr double device_overhead_seconds = 15e-6;

/// Enough timings for their median to outvote a spike.
constexpr int trial_count = 3;

/// A StarPU that can trace remembers every reader of a buffer until its next writer, which a model never has.
constexpr std::int64_t reads_between_fences = 256;

std::uint32_t mask_of(DeviceKind kind) {
  constexpr std::array<std::uint32_t, device_kinds.size()> masks{STARPU_CPU, STARPU_CUDA, STARPU_OPENCL};
  return masks.at(static_cast<std::size_t>(kind));
}

std::int32_t count_items(const Codelet& codelet, std::int64_t items, std::span<const Operand> operands) {
  if (items < 0) {
    const auto written =
        std::ranges::find_if(operands, [](const Operand& it) { return it.mode != Access::read; });
    items = written != operands.end() ? written->elements : 1;
  }
  if (items > std::numeric_limits<std::int32_t>::max()) {
    throw Error(fmt::format("{}: a task cannot have {} items", codelet.name, items));
  }
  return static_cast<std::int32_t>(items);
}

/// A task with room for `count` buffers. StarPU frees all of it.
starpu_task* create_task(starpu_codelet& codelet, std::size_t count) {
  starpu_task* task = starpu_task_create();
  task->cl = &codelet;
  if (count > STARPU_NMAXBUFS) {
    // NOLINTBEGIN(cppcoreguidelines-no-malloc,bugprone-sizeof-expression)
    task->dyn_handles = static_cast<starpu_data_handle_t*>(std::calloc(count, sizeof(starpu_data_handle_t)));
    task->dyn_modes =
        static_cast<starpu_data_access_mode*>(std::calloc(count, sizeof(starpu_data_access_mode)));
    // NOLINTEND(cppcoreguidelines-no-malloc,bugprone-sizeof-expression)
  }
  return task;
}

void add_buffer(starpu_task& task, starpu_data_handle_t handle, Access mode) {
  (task.dyn_handles != nullptr ? task.dyn_handles : task.handles)[task.nbuffers] = handle;
  (task.dyn_modes != nullptr ? task.dyn_modes : task.modes)[task.nbuffers] = starpu_mode(mode);
  ++task.nbuffers;
}

}  // namespace

struct Dispatcher::Task {
  Dispatcher* dispatcher;
  const Codelet* codelet;
  const Entry* entry;
  std::int32_t items;
  std::vector<Argument> arguments;
  Work work;
  std::function<void(const Launch&)> host_work;
};

void check_operands(const Codelet& codelet, std::span<const Operand> operands) {
  for (std::size_t index = 0; index < operands.size(); ++index) {
    const Operand& operand = operands[index];
    if (!operand.argument.is_buffer) continue;
    if (operand.storage == nullptr || (operand.mode != Access::write && !operand.storage->has_content())) {
      throw Error(fmt::format("{}: argument {} is a buffer that was never {}", codelet.name, index + 1,
                              operand.storage == nullptr ? "allocated" : "written"));
    }
  }
}

Dispatcher::Entry& Dispatcher::entry_for(const Codelet& codelet) {
  const auto [position, is_new] = entries_.try_emplace(&codelet);
  Entry& entry = position->second;
  if (!is_new) return entry;

  entry.name = codelet.name;
  entry.predictor.type = STARPU_PER_WORKER;
  entry.predictor.worker_cost_function = predict;
  entry.predictor.symbol = entry.name.c_str();
  starpu_codelet_init(&entry.starpu);
  entry.starpu.name = entry.name.c_str();
  entry.starpu.nbuffers = STARPU_VARIABLE_NBUFFERS;
  entry.starpu.model = &entry.predictor;
  entry.starpu.cpu_funcs[0] = codelet.runs_on(DeviceKind::cpu) ? execute : nullptr;
  entry.starpu.cuda_funcs[0] = codelet.runs_on(DeviceKind::cuda) ? execute : nullptr;
  entry.starpu.opencl_funcs[0] = codelet.runs_on(DeviceKind::opencl) ? execute : nullptr;

  const std::string version = fingerprint(codelet.opencl_body.source);
  // A device that a model calls slow gets no task, so that model would never be put right. Each kind is
  // therefore tried until it has timings, and once per run where the user has named it.
  const int least_trials = engine_.options.devices.empty() ? 0 : 1;
  for (const Worker& worker : engine_.workers) {
    auto store = stores_.find(worker.device_type);
    if (store == stores_.end()) {
      store = stores_
                  .try_emplace(worker.device_type, engine_.home.folder("models"), worker.device_type,
                               worker.is_gpu ? gpu_rates : core_rates)
                  .first;
    }
    const auto* model = entry.models.emplace_back(&store->second.model(entry.name, version));
    int& trials = entry.trials.at(static_cast<std::size_t>(worker.statistics.kind));
    trials = std::max({trials, least_trials, trial_count - static_cast<int>(model->sample_count())});
  }
  return entry;
}

std::uint32_t Dispatcher::admit(Entry& entry, const Codelet& codelet, std::span<const Operand> operands) {
  std::int64_t bytes = 0;
  for (const Operand& operand : operands) {
    if (operand.storage != nullptr && operand.storage->is_evictable()) bytes += operand.storage->bytes();
  }
  // StarPU retries a failed allocation for ever, so each worker's task must fit beside the others'.
  const std::int64_t needed = bytes + bytes / 8;
  if (const auto all = needed * std::ssize(engine_.workers); all > engine_.placement.memory) {
    throw InputError(fmt::format("a memory budget of {} is too small: the tasks of {} need {} at once",
                                 format_bytes(engine_.placement.memory), codelet.name, format_bytes(all)));
  }
  std::uint32_t able = 0;
  std::uint32_t too_small = 0;
  for (const Worker& worker : engine_.workers) {
    if (!codelet.runs_on(worker.statistics.kind)) continue;
    (needed <= worker.statistics.memory_budget ? able : too_small) |= mask_of(worker.statistics.kind);
  }
  able &= ~too_small;
  if (able == 0 && too_small != 0) {
    throw InputError(fmt::format("the device memory budget is too small: a task of {} needs {}", codelet.name,
                                 format_bytes(needed)));
  }
  if (able == 0) throw InputError(fmt::format("none of the devices in use can run {}", codelet.name));

  for (std::size_t attempt = 0; attempt < device_kinds.size(); ++attempt) {
    const std::size_t kind = next_trial_++ % device_kinds.size();
    if (entry.trials.at(kind) > 0 && (able & mask_of(device_kinds.at(kind))) != 0) {
      --entry.trials.at(kind);
      return mask_of(device_kinds.at(kind));
    }
  }
  return able;
}

void Dispatcher::submit(const Codelet& codelet, std::int64_t items, std::span<const Operand> operands,
                        std::function<void(const Launch&)> host_work) {
  Entry& entry = entry_for(codelet);
  const std::uint32_t where = admit(entry, codelet, operands);
  auto record = std::make_unique<Task>(Task{this, &codelet, &entry, count_items(codelet, items, operands)});
  record->host_work = std::move(host_work);
  record->arguments.reserve(operands.size());
  for (const Operand& operand : operands) {
    record->arguments.push_back(operand.argument);
    if (operand.storage == nullptr) continue;
    record->work.bytes += static_cast<double>(operand.argument.bytes);
    // Registering may throw, which is simplest before there is a task.
    operand.storage->handle();
    if (operand.mode == Access::read && operand.storage->count_read() % reads_between_fences == 0)
      fence({&operand.storage, 1});
  }
  record->work.flops =
      codelet.cost.flops_per_item * record->items + codelet.cost.flops_per_byte * record->work.bytes;

  starpu_task* task = create_task(entry.starpu, operands.size());
  if (record->host_work && record->work.flops > 0) {
    // A core task. Models go by bytes, and most of its data is in no buffer.
    record->work.bytes = record->work.flops;
    task->priority = 1;
  }
  for (const Operand& operand : operands) {
    if (operand.storage == nullptr) continue;
    add_buffer(*task, operand.storage->handle(), operand.mode);
    if (operand.mode != Access::read) operand.storage->mark_written();
  }
  task->where = static_cast<std::int32_t>(where);
  task->flops = record->work.flops;
  task->cl_arg = task->callback_arg = record.release();
  task->callback_func = [](void* finished) {
    Activity& activity = static_cast<Task*>(finished)->dispatcher->engine_.activity;
    std::default_delete<Task>()(static_cast<Task*>(finished));
    activity.end();
  };
  hand_over(task);
}

void Dispatcher::fence(std::span<Storage* const> buffers) {
  starpu_task* task = create_task(fence_, buffers.size());
  for (Storage* storage : buffers) add_buffer(*task, storage->handle(), Access::update);
  task->callback_arg = &engine_.activity;
  task->callback_func = [](void* activity) { static_cast<Activity*>(activity)->end(); };
  hand_over(task);
}

void Dispatcher::hand_over(starpu_task* task) {
  engine_.activity.begin();
  if (starpu_task_submit(task) == 0) return;
  const std::string name = task->cl->name;
  task->callback_func(task->callback_arg);
  task->destroy = 0;
  starpu_task_destroy(task);
  throw Error(fmt::format("StarPU has no worker for {}", name));
}

void Dispatcher::execute(void** buffers, void* task) {
  Task& record = *static_cast<Task*>(task);
  Engine& engine = record.dispatcher->engine_;
  const int id = starpu_worker_get_id();
  Worker& worker = engine.workers[static_cast<std::size_t>(id)];
  engine.activity.note_work(id);
  // Tasks cannot be cancelled, and other ranks wait for their output; so after a failure they do nothing.
  if (record.items == 0 || engine.ranks->has_failed()) return;

  for (Argument& argument : record.arguments) {
    if (!argument.is_buffer) continue;
    const auto* vector = static_cast<const starpu_vector_interface*>(*buffers++);
    argument.bits = worker.statistics.kind == DeviceKind::opencl ? vector->dev_handle : vector->ptr;
  }
  try {
    const Launch launch{record.items, record.arguments};
    double seconds = 0;
    if (record.host_work) {
      const Stopwatch watch;
      record.host_work(launch);
      seconds = watch.seconds();
    } else {
      seconds = run_on(worker, *record.codelet, launch, engine.home);
    }
    if (!record.host_work || record.work.flops > 0) {
      worker.last_end = record.dispatcher->clock_.seconds();
      worker.first_start = std::min(worker.first_start, worker.last_end - seconds);
    }
    worker.statistics.busy_seconds += seconds;
    ++worker.statistics.tasks;
    record.entry->models[static_cast<std::size_t>(id)]->record(record.work, seconds);
  } catch (...) {
    engine.ranks->record_failure(std::current_exception());
  }
}

double Dispatcher::predict(starpu_task* task, unsigned worker, unsigned /*implementation*/) {
  const Task& record = *static_cast<const Task*>(task->cl_arg);
  const bool on_core = record.dispatcher->engine_.workers[worker].statistics.kind == DeviceKind::cpu;
  const double overhead = on_core ? core_overhead_seconds : device_overhead_seconds;
  return 1e6 * (overhead + record.entry->models[worker]->predict(record.work));
}

void Dispatcher::save_models() const {
  for (const auto& [device_type, store] : stores_) store.save();
}

}  // namespace triga::detail
