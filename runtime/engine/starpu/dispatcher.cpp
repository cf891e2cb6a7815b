#include "runtime/engine/starpu/dispatcher.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <memory>
#include <variant>

#include "runtime/engine/starpu/cuda_run.hpp"
#include "runtime/engine/starpu/opencl_run.hpp"
#include "runtime/engine/starpu/workers.hpp"
#include "runtime/error.hpp"
#include "runtime/interruption.hpp"
#include "runtime/support/log.hpp"

namespace triga::detail {
namespace {

/// Enough timings for their median to outvote a spike. A kind that has them is tried once in a run.
constexpr int trial_count = 3;

/// A StarPU that can trace remembers every reader of a buffer until its next writer, which a model never has.
/// Resident buffers are rewritten in each round.
constexpr std::int64_t reads_between_fences = 256;

std::uint32_t mask_of(DeviceKind kind) {
  constexpr std::array<std::uint32_t, device_kinds.size()> masks{STARPU_CPU, STARPU_CUDA, STARPU_OPENCL};
  return masks.at(static_cast<std::size_t>(kind));
}

std::uint32_t mask_of(DeviceKinds kinds) {
  std::uint32_t mask = 0;
  for (const DeviceKind kind : device_kinds) mask |= contains(kinds, kind) ? mask_of(kind) : 0;
  return mask;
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

/// Whether a task that stays in `domain` should first bring the buffer's pages there.
bool should_fetch_pages(Storage& storage, const std::uint32_t* domain) {
  constexpr std::int64_t least_bytes = 64 << 10;
  const std::uint32_t* home = storage.affinity().workers.data();
  // Resident memory without a home is the whole of a gathered vector, whose parts have theirs.
  return storage.bytes() >= least_bytes && (home != nullptr || storage.is_evictable()) &&
         StarpuBuffer::of(storage).migration.is_due(domain, home);
}

void fetch_pages_of(const Argument& buffer, const Codelet& codelet, int worker) {
  const PageCounts pages = fetch_pages(buffer.as<void*>(), static_cast<std::size_t>(buffer.bytes));
  log::debug("worker {} fetched {} bytes for {}: {} pages are on its NUMA node, and {} elsewhere", worker,
             buffer.bytes, codelet.name, pages.local, pages.remote);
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
  bool is_compute;
  Affinity affinity;
  HaloCopies copies;
  const Entry* copies_entry = nullptr;
  Recorder::Ticket ticket;
  /// Of the accelerator that has begun it.
  DeviceMemory* memory = nullptr;
  std::variant<std::monostate, CudaRun, OpenClRun> run;
  /// The arguments whose pages should move to the NUMA node of the core that runs it.
  std::vector<std::size_t> to_fetch;
  /// A model that counted the loading of code would shun the device.
  bool is_typical = true;
  int halts_before = halts_withdrawn();
};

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
  entry.starpu.opencl_flags[0] = STARPU_OPENCL_ASYNC;

  entry.models = models_.models_of(codelet);
  for (std::size_t worker = 0; worker < entry.models.size(); ++worker) {
    if (entry.models[worker] == nullptr) continue;
    int& trials = entry.trials.at(static_cast<std::size_t>(workers_[worker].statistics.kind));
    trials = std::max({trials, 1, trial_count - static_cast<int>(entry.models[worker]->sample_count())});
  }
  return entry;
}

std::uint32_t Dispatcher::narrow_to_trial(Entry& entry, const Work& work, std::uint32_t able) {
  if (std::has_single_bit(able) || std::ranges::max(entry.trials) <= 0) return able;
  Trials::ByKind<double> seconds{};
  seconds.fill(std::numeric_limits<double>::infinity());
  for (std::size_t worker = 0; worker < entry.models.size(); ++worker) {
    const DeviceKind kind = workers_[worker].statistics.kind;
    double& predicted = seconds.at(static_cast<std::size_t>(kind));
    if ((able & mask_of(kind)) != 0 && std::isinf(predicted)) predicted = entry.models[worker]->predict(work);
  }
  const auto kind = trials_.choose(seconds, entry.trials, workers_.size());
  return kind ? mask_of(*kind) : able;
}

void Dispatcher::prepare(std::span<const Operand> operands) {
  const LiveViews& views = buffers_.views();
  for (const Operand& operand : operands) {
    if (operand.storage == nullptr) continue;
    starpu_data_handle_t handle = buffers_.handle_of(*operand.storage);
    if (operand.mode == Access::read && operand.storage->is_evictable() &&
        ++StarpuBuffer::of(*operand.storage).reads % reads_between_fences == 0 &&
        !views.blocks({handle, Access::update}))
      fence({&operand.storage, 1});
  }
  if (views.empty()) return;
  std::vector<LiveViews::Use> uses;
  for (const Operand& operand : operands) {
    if (operand.storage != nullptr) uses.push_back({buffers_.handle_of(*operand.storage), operand.mode});
  }
  buffers_.admit(uses);
}

void Dispatcher::submit(Submission submission) {
  // Several ranks must go on submitting, since each waits for the messages of the others.
  if (ranks_.count() == 1 && is_halted()) {
    // Running tasks may use what the exception destroys. The wait is bounded: a view may hold tasks back.
    constexpr double patience_seconds = 2;
    throttle_.wait_until_idle(patience_seconds);
    ranks_.check();
  }
  const std::span<const Operand> operands = submission.operands;
  Entry& entry = entry_for(submission.codelet);
  // This may throw, which is simplest before there is a task.
  prepare(operands);
  auto record = std::make_unique<Task>(Task{.dispatcher = this,
                                            .codelet = &submission.codelet,
                                            .entry = &entry,
                                            .items = submission.items,
                                            .work = submission.work,
                                            .host_work = std::move(submission.host_work),
                                            .is_compute = submission.is_compute,
                                            .affinity = std::move(submission.affinity),
                                            .copies = std::move(submission.copies)});
  if (record->copies.codelet != nullptr) record->copies_entry = &entry_for(*record->copies.codelet);
  record->arguments.reserve(operands.size());
  if (recorder_ != nullptr) record->ticket = recorder_->admit(submission.codelet, entry.models);

  starpu_task* task = create_task(entry.starpu, std::ranges::count_if(operands, &Operand::storage));
  task->priority = submission.priority;
  for (const Operand& operand : operands) {
    record->arguments.push_back(operand.argument);
    if (operand.storage == nullptr) continue;
    StarpuBuffer& buffer = StarpuBuffer::of(*operand.storage);
    add_buffer(*task, buffer.handle, operand.mode);
    if (const auto domain = record->affinity.workers;
        !domain.empty() && should_fetch_pages(*operand.storage, domain.data()))
      record->to_fetch.push_back(record->arguments.size() - 1);
    if (recorder_ != nullptr) record->ticket.uses.emplace_back(buffer.traced(), operand.mode);
    if (operand.mode != Access::read) operand.storage->mark_written();
  }
  const std::uint32_t where = mask_of(submission.kinds);
  task->where = static_cast<std::int32_t>(narrow_to_trial(entry, record->work, where));
  if (record->affinity.plan && task->where == static_cast<std::int32_t>(where)) {
    task->prologue_callback_func = apply_affinity;
    task->prologue_callback_arg = record.get();
  } else if (!record->affinity.workers.empty()) {
    task->workerids = record->affinity.workers.data();
    task->workerids_len = static_cast<unsigned>(record->affinity.workers.size());
  }
  task->flops = record->work.flops;
  if (recorder_ != nullptr) task->prologue_callback_pop_func = note_taken;
  task->epilogue_callback_func = note_ended;
  task->cl_arg = task->callback_arg = task->epilogue_callback_arg = task->prologue_callback_pop_arg =
      record.release();
  task->callback_func = [](void* finished) {
    Throttle& throttle = static_cast<Task*>(finished)->dispatcher->throttle_;
    std::default_delete<Task>()(static_cast<Task*>(finished));
    throttle.end();
  };
  start(task);
}

void Dispatcher::fence(std::span<Storage* const> buffers) {
  if (!buffers_.views().empty()) {
    std::vector<LiveViews::Use> uses;
    for (Storage* storage : buffers) uses.push_back({buffers_.handle_of(*storage), Access::update});
    buffers_.admit(uses);
  }
  starpu_task* task = create_task(fence_, buffers.size());
  for (Storage* storage : buffers) add_buffer(*task, buffers_.handle_of(*storage), Access::update);
  task->callback_arg = &throttle_;
  task->callback_func = [](void* throttle) { static_cast<Throttle*>(throttle)->end(); };
  start(task);
}

void Dispatcher::start(starpu_task* task) {
  throttle_.begin();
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
  const std::optional<int> chosen =
      record.affinity.plan->worker_for(record.affinity.tile, record.entry->models, record.work);
  starpu_task& ready = *starpu_task_get_current();
  if (chosen == AffinityPlan::cores) {
    ready.where = STARPU_CPU;
  } else if (chosen) {
    // Naming the worker would bypass the scheduler, and a task whose halo is on its way would block the rest.
    std::vector<std::uint32_t>& mask = record.dispatcher->workers_[*chosen].own_mask;
    ready.workerids = mask.data();
    ready.workerids_len = static_cast<unsigned>(mask.size());
  }
}

void Dispatcher::note_taken(void* task) {
  Task& record = *static_cast<Task*>(task);
  record.ticket.taken_at = record.dispatcher->recorder_->now();
}

void Dispatcher::execute(void** buffers, void* task) {
  Task& record = *static_cast<Task*>(task);
  Dispatcher& self = *record.dispatcher;
  const int id = starpu_worker_get_id();
  Worker& worker = self.workers_[static_cast<std::size_t>(id)];
  self.throttle_.note_work(id);
  record.memory = self.memories_.of_worker(id);
  if (record.memory != nullptr) record.memory->begin_task();
  // Tasks cannot be cancelled, and other ranks wait for their output; so after a failure they do nothing.
  if (record.items == 0 || self.ranks_.has_failed() || record.halts_before != halts_withdrawn()) return;

  for (Argument& argument : record.arguments) {
    if (!argument.is_buffer) continue;
    const auto* vector = static_cast<const starpu_vector_interface*>(*buffers++);
    argument.bits = worker.statistics.kind == DeviceKind::opencl ? vector->dev_handle : vector->ptr;
  }
  try {
    if (is_core(worker)) {
      for (const std::size_t index : record.to_fetch)
        fetch_pages_of(record.arguments[index], *record.codelet, id);
    }
    const Launch launch{record.items, record.arguments};
    if (record.host_work) {
      const Stopwatch watch;
      record.host_work(launch);
      account(record, watch.seconds());
    } else if (record.copies.codelet != nullptr) {
      run_with_copies(record, worker, launch);
    } else if (record.memory == nullptr) {
      account(record, run_on_core(worker, *record.codelet, launch, self.cache_));
    } else if (worker.statistics.kind == DeviceKind::cuda) {
      record.run = CudaRun(worker, *record.memory, *record.codelet, launch, self.cache_);
    } else {
      record.run = OpenClRun(worker, *record.memory, *record.codelet, launch, self.cache_, self.ranks_);
    }
  } catch (...) {
    self.ranks_.record_failure(std::current_exception());
  }
}

void Dispatcher::run_with_copies(Task& record, Worker& worker, const Launch& launch) {
  const Stopwatch watch;
  if (record.copies.before) record.copies.before(launch);
  const Launch own{launch.items, launch.arguments.first(record.copies.codelet_operands)};
  const double seconds = run_on_core(worker, *record.codelet, own, record.dispatcher->cache_);
  if (record.copies.after) record.copies.after(launch);
  account(record, seconds, watch.seconds() - seconds);
}

void Dispatcher::note_ended(void* task) {
  Task& record = *static_cast<Task*>(task);
  if (record.memory == nullptr) return;
  record.memory->end_task();
  if (const auto* run = std::get_if<CudaRun>(&record.run)) {
    record.is_typical = !run->has_loaded_code();
    account(record, run->seconds());
  }
  if (const auto* run = std::get_if<OpenClRun>(&record.run)) account(record, run->seconds());
  record.run = {};
}

void Dispatcher::account(Task& record, double own_seconds, double copy_seconds) {
  const double seconds = own_seconds + copy_seconds;
  Dispatcher& self = *record.dispatcher;
  const int id = starpu_worker_get_id();
  Worker& worker = self.workers_[static_cast<std::size_t>(id)];
  if (record.is_compute) {
    worker.last_end = self.clock_.seconds();
    worker.first_start = std::min(worker.first_start, worker.last_end - seconds);
  }
  worker.statistics.busy_seconds += seconds;
  ++worker.statistics.tasks;
  PerformanceModel& model = *record.entry->models[static_cast<std::size_t>(id)];
  PerformanceModel* copy_model =
      record.copies_entry != nullptr ? record.copies_entry->models[static_cast<std::size_t>(id)] : nullptr;
  if (self.recorder_ != nullptr) {
    const double predicted =
        model.predict(record.work) + (copy_model != nullptr ? copy_model->predict(record.copies.work) : 0);
    // Two tasks of a stream may be seen to end at once.
    const double start = std::max(self.recorder_->now() - seconds, worker.traced_until);
    worker.traced_until = start + seconds;
    self.recorder_->add_task(record.ticket, {.start = start,
                                             .seconds = static_cast<float>(seconds),
                                             .predicted_seconds = static_cast<float>(predicted),
                                             .flops = static_cast<float>(record.work.flops),
                                             .bytes = static_cast<float>(record.work.bytes),
                                             .is_compute = record.is_compute,
                                             .worker = id});
  }
  if (record.is_typical) model.record(record.work, own_seconds);
  if (copy_model != nullptr) copy_model->record(record.copies.work, copy_seconds);
}

double Dispatcher::predict(starpu_task* task, unsigned worker, unsigned /*implementation*/) {
  const Task& record = *static_cast<const Task*>(task->cl_arg);
  const PerformanceModel* model = record.entry->models[worker];
  if (model == nullptr) return std::numeric_limits<double>::quiet_NaN();
  const DeviceKind kind = record.dispatcher->workers_[worker].statistics.kind;
  return 1e6 * (ModelRegistry::overhead_seconds(kind) + model->predict(record.work));
}

}  // namespace triga::detail
