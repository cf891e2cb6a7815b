#include "runtime/engine/starpu/dispatcher.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <memory>

#include "runtime/engine/engine.hpp"
#include "runtime/engine/starpu/cuda_run.hpp"
#include "runtime/engine/storage.hpp"
#include "runtime/error.hpp"
#include "runtime/interruption.hpp"
#include "runtime/models/affinity_plan.hpp"

namespace triga::detail {
namespace {

/// Enough timings for their median to outvote a spike. A kind that has them is tried once in a run.
constexpr int trial_count = 3;

/// A StarPU that can trace remembers every reader of a buffer until its next writer, which a model never has.
constexpr std::int64_t reads_between_fences = 256;

std::uint32_t mask_of(DeviceKind kind) {
  constexpr std::array<std::uint32_t, device_kinds.size()> masks{STARPU_CPU, STARPU_CUDA, STARPU_OPENCL};
  return masks.at(static_cast<std::size_t>(kind));
}

std::array<bool, device_kinds.size()> kinds_in(std::uint32_t mask) {
  std::array<bool, device_kinds.size()> kinds{};
  for (const DeviceKind kind : device_kinds)
    kinds.at(static_cast<std::size_t>(kind)) = (mask & mask_of(kind)) != 0;
  return kinds;
}

Affinity affinity_of(std::span<const Operand> operands) {
  for (const Operand& operand : operands) {
    if (operand.storage == nullptr) continue;
    const Affinity& affinity = operand.storage->affinity();
    if (affinity.plan || affinity.domain != NumaDomains::any) return affinity;
  }
  return {};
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
  Recorder::Ticket ticket;
  Affinity home;
  std::optional<CudaRun> on_cuda;
  int halts_before = halts_withdrawn();

  /// Reading and writing declare no flops.
  [[nodiscard]] bool is_compute() const { return !host_work || work.flops > 0; }
  [[nodiscard]] std::optional<int> find_worker() const {
    return home.plan->worker_for(home.tile, entry->models, work);
  }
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
  entry.starpu.cuda_flags[0] = STARPU_CUDA_ASYNC;
  entry.starpu.opencl_funcs[0] = codelet.runs_on(DeviceKind::opencl) ? execute : nullptr;

  entry.models = engine_.models.models_of(codelet);
  for (std::size_t worker = 0; worker < entry.models.size(); ++worker) {
    if (entry.models[worker] == nullptr) continue;
    int& trials = entry.trials.at(static_cast<std::size_t>(engine_.workers[worker].statistics.kind));
    trials = std::max({trials, 1, trial_count - static_cast<int>(entry.models[worker]->sample_count())});
  }
  return entry;
}

std::uint32_t Dispatcher::admit(const Codelet& codelet, std::span<const Operand> operands) {
  std::int64_t bytes = 0;
  std::int64_t largest = 0;
  for (const Operand& operand : operands) {
    if (operand.storage == nullptr) continue;
    if (operand.storage->is_evictable()) bytes += operand.storage->bytes();
    largest = std::max(largest, operand.storage->bytes());
  }
  // StarPU retries a failed allocation for ever, so each worker's task must fit beside the others'.
  const std::int64_t needed = bytes + bytes / 8;
  if (const auto all = needed * std::ssize(engine_.workers); all > engine_.placement.memory) {
    engine_.refuse_budget(fmt::format(": the tasks of {} need {} at once", codelet.name, format_bytes(all)));
  }
  std::uint32_t able = 0;
  std::uint32_t too_small = 0;
  for (const Worker& worker : engine_.workers) {
    if (!codelet.runs_on(worker.statistics.kind)) continue;
    const bool fits = needed <= worker.statistics.memory_budget && largest <= worker.largest_buffer;
    (fits ? able : too_small) |= mask_of(worker.statistics.kind);
  }
  able &= ~too_small;
  if (able == 0 && too_small != 0) {
    if (const auto most = std::ranges::min_element(engine_.workers, {}, &Worker::largest_buffer);
        largest > most->largest_buffer) {
      throw InputError(fmt::format(
          "{} takes no buffer above {}, but a task of {} has one of {}; give a smaller tile size",
          most->statistics.name, format_bytes(most->largest_buffer), codelet.name, format_bytes(largest)));
    }
    throw InputError(fmt::format("the device memory budget is too small: a task of {} needs {}", codelet.name,
                                 format_bytes(needed)));
  }
  if (able == 0) throw InputError(fmt::format("none of the devices in use can run {}", codelet.name));
  if (engine_.confined_to && (able & mask_of(*engine_.confined_to)) != 0)
    return mask_of(*engine_.confined_to);
  return able;
}

std::uint32_t Dispatcher::narrow_to_trial(Entry& entry, const Work& work, std::uint32_t able) {
  if (std::has_single_bit(able) || std::ranges::max(entry.trials) <= 0) return able;
  Trials::ByKind<double> seconds{};
  seconds.fill(std::numeric_limits<double>::infinity());
  for (std::size_t worker = 0; worker < entry.models.size(); ++worker) {
    const DeviceKind kind = engine_.workers[worker].statistics.kind;
    double& predicted = seconds.at(static_cast<std::size_t>(kind));
    if ((able & mask_of(kind)) != 0 && std::isinf(predicted)) predicted = entry.models[worker]->predict(work);
  }
  const auto kind = trials_.choose(seconds, entry.trials, engine_.workers.size());
  return kind ? mask_of(*kind) : able;
}

void Dispatcher::submit(const Codelet& codelet, std::int64_t items, std::span<const Operand> operands,
                        std::function<void(const Launch&)> host_work, bool is_urgent) {
  // Several ranks must go on submitting, since each waits for the messages of the others.
  if (engine_.ranks->count() == 1 && is_halted()) {
    // Running tasks may use what the exception destroys. The wait is bounded: a view may hold tasks back.
    constexpr double patience_seconds = 2;
    engine_.activity.wait_until_idle(patience_seconds);
    engine_.ranks->check();
  }
  Entry& entry = entry_for(codelet);
  const std::uint32_t where = admit(codelet, operands);
  auto record = std::make_unique<Task>(Task{this, &codelet, &entry, count_items(codelet, items, operands)});
  record->host_work = std::move(host_work);
  record->arguments.reserve(operands.size());
  double bytes = 0;
  for (const Operand& operand : operands) {
    record->arguments.push_back(operand.argument);
    if (operand.storage != nullptr) bytes += static_cast<double>(operand.argument.bytes);
  }
  record->work = work_of(codelet, record->items, bytes);
  record->home = affinity_of(operands);
  // Others wait for the work that only a core can do.
  const int priority = is_urgent || (record->host_work && record->is_compute()) ? 1 : 0;
  const auto may_run = [&](const Worker& worker) { return (where & mask_of(worker.statistics.kind)) != 0; };
  if (record->home.plan && !std::ranges::all_of(engine_.workers, may_run)) record->home.plan.reset();
  if (engine_.graph) {
    GraphStep step{.is_compute = record->is_compute(), .priority = priority};
    auto kinds = kinds_in(where);
    if (const std::optional<int> home = record->home.plan ? record->find_worker() : std::nullopt) {
      step.worker = *home;
      if (step.worker == AffinityPlan::cores) kinds = kinds_in(STARPU_CPU);
    }
    return engine_.graph->add_task(codelet, record->work, operands, kinds, std::move(step));
  }
  for (const Operand& operand : operands) {
    if (operand.storage == nullptr) continue;
    // Registering may throw, which is simplest before there is a task.
    operand.storage->handle();
    if (operand.mode == Access::read && operand.storage->count_read() % reads_between_fences == 0 &&
        !engine_.views.blocks({operand.storage->handle(), Access::update}))
      fence({&operand.storage, 1});
  }
  if (!engine_.views.empty()) {
    std::vector<LiveViews::Use> uses;
    for (const Operand& operand : operands) {
      if (operand.storage != nullptr) uses.push_back({operand.storage->handle(), operand.mode});
    }
    engine_.admit(uses);
  }
  if (engine_.recorder) record->ticket = engine_.recorder->admit(codelet, entry.models, operands);

  starpu_task* task = create_task(entry.starpu, operands.size());
  task->priority = priority;
  for (const Operand& operand : operands) {
    if (operand.storage == nullptr) continue;
    add_buffer(*task, operand.storage->handle(), operand.mode);
    if (operand.mode != Access::read) operand.storage->mark_written();
  }
  task->where = static_cast<std::int32_t>(narrow_to_trial(entry, record->work, where));
  if (record->home.plan && task->where == static_cast<std::int32_t>(where)) {
    task->prologue_callback_func = apply_affinity;
    task->prologue_callback_arg = record.get();
  } else if (record->home.domain != NumaDomains::any) {
    const auto workers = engine_.numa.workers_of(record->home.domain);
    task->workerids = workers.data();
    task->workerids_len = static_cast<unsigned>(workers.size());
  }
  task->flops = record->work.flops;
  if (engine_.recorder) task->prologue_callback_pop_func = note_taken;
  task->epilogue_callback_func = note_ended;
  task->cl_arg = task->callback_arg = task->epilogue_callback_arg = task->prologue_callback_pop_arg =
      record.release();
  task->callback_func = [](void* finished) {
    Throttle& activity = static_cast<Task*>(finished)->dispatcher->engine_.activity;
    std::default_delete<Task>()(static_cast<Task*>(finished));
    activity.end();
  };
  hand_over(task);
}

void Dispatcher::fence(std::span<Storage* const> buffers) {
  if (engine_.graph) return engine_.graph->add({}, buffers, Access::update);
  if (!engine_.views.empty()) {
    std::vector<LiveViews::Use> uses;
    for (Storage* storage : buffers) uses.push_back({storage->handle(), Access::update});
    engine_.admit(uses);
  }
  starpu_task* task = create_task(fence_, buffers.size());
  for (Storage* storage : buffers) add_buffer(*task, storage->handle(), Access::update);
  task->callback_arg = &engine_.activity;
  task->callback_func = [](void* activity) { static_cast<Throttle*>(activity)->end(); };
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

void Dispatcher::apply_affinity(void* task) {
  // Only now that it is ready: the models have learned much since it was submitted.
  const Task& record = *static_cast<Task*>(task);
  const std::optional<int> home = record.find_worker();
  starpu_task& ready = *starpu_task_get_current();
  if (home == AffinityPlan::cores) {
    ready.where = STARPU_CPU;
  } else if (home) {
    // Naming the worker would bypass the scheduler, and a task whose halo is on its way would block the rest.
    std::vector<std::uint32_t>& mask = record.dispatcher->engine_.workers[*home].own_mask;
    ready.workerids = mask.data();
    ready.workerids_len = static_cast<unsigned>(mask.size());
  }
}

void Dispatcher::note_taken(void* task) {
  Task& record = *static_cast<Task*>(task);
  record.ticket.taken_at = record.dispatcher->engine_.recorder->now();
}

void Dispatcher::execute(void** buffers, void* task) {
  Task& record = *static_cast<Task*>(task);
  Engine& engine = record.dispatcher->engine_;
  const int id = starpu_worker_get_id();
  Worker& worker = engine.workers[static_cast<std::size_t>(id)];
  engine.activity.note_work(id);
  // Tasks cannot be cancelled, and other ranks wait for their output; so after a failure they do nothing.
  if (record.items == 0 || engine.ranks->has_failed() || record.halts_before != halts_withdrawn()) return;

  for (Argument& argument : record.arguments) {
    if (!argument.is_buffer) continue;
    const auto* vector = static_cast<const starpu_vector_interface*>(*buffers++);
    argument.bits = worker.statistics.kind == DeviceKind::opencl ? vector->dev_handle : vector->ptr;
  }
  try {
    const Launch launch{record.items, record.arguments};
    if (record.host_work) {
      const Stopwatch watch;
      record.host_work(launch);
      account(record, watch.seconds());
    } else if (worker.statistics.kind == DeviceKind::cuda) {
      record.on_cuda.emplace(worker, *record.codelet, launch, engine.home);
    } else {
      account(record, run_on(worker, *record.codelet, launch, engine.home));
    }
  } catch (...) {
    engine.ranks->record_failure(std::current_exception());
  }
}

void Dispatcher::note_ended(void* task) {
  Task& record = *static_cast<Task*>(task);
  if (!record.on_cuda) return;
  // A model that counted the loading of code would shun the device, and it ignores a time of zero.
  account(record, record.on_cuda->seconds().value_or(0));
  record.on_cuda.reset();
}

void Dispatcher::account(Task& record, double seconds) {
  Engine& engine = record.dispatcher->engine_;
  const int id = starpu_worker_get_id();
  Worker& worker = engine.workers[static_cast<std::size_t>(id)];
  if (record.is_compute()) {
    worker.last_end = record.dispatcher->clock_.seconds();
    worker.first_start = std::min(worker.first_start, worker.last_end - seconds);
  }
  worker.statistics.busy_seconds += seconds;
  ++worker.statistics.tasks;
  PerformanceModel& model = *record.entry->models[static_cast<std::size_t>(id)];
  if (engine.recorder) {
    // Two tasks of a stream may be seen to end at once.
    const double start = std::max(engine.recorder->now() - seconds, worker.traced_until);
    worker.traced_until = start + seconds;
    engine.recorder->add_task(record.ticket,
                              {.start = start,
                               .seconds = static_cast<float>(seconds),
                               .predicted_seconds = static_cast<float>(model.predict(record.work)),
                               .flops = static_cast<float>(record.work.flops),
                               .bytes = static_cast<float>(record.work.bytes),
                               .is_compute = record.is_compute(),
                               .worker = id});
  }
  model.record(record.work, seconds);
}

double Dispatcher::predict(starpu_task* task, unsigned worker, unsigned /*implementation*/) {
  const Task& record = *static_cast<const Task*>(task->cl_arg);
  const PerformanceModel* model = record.entry->models[worker];
  if (model == nullptr) return std::numeric_limits<double>::quiet_NaN();
  const DeviceKind kind = record.dispatcher->engine_.workers[worker].statistics.kind;
  return 1e6 * (ModelRegistry::overhead_seconds(kind) + model->predict(record.work));
}

}  // namespace triga::detail
