// Submits one rank's task graph to a StarPU whose workers, links and MPI are SimGrid's. No kernel runs: each
// task takes the time that the graph gives it.

#include <starpu.h>
#include <starpu_mpi.h>

#include <cstdlib>
#include <fstream>
#include <memory>
#include <utility>

#include "perfmodels/simulator/exchange.hpp"
#include "perfmodels/submission.hpp"

namespace triga::perfmodels {
namespace {

constexpr double microseconds = 1e6;

starpu_data_access_mode mode_of(Access mode) {
  if (mode == Access::read) return STARPU_R;
  return mode == Access::write ? STARPU_W : STARPU_RW;
}

unsigned cores_in(const TaskGraph& graph) {
  return static_cast<unsigned>(std::ranges::count(graph.workers, DeviceKind::cpu));
}

/// Every worker wakes for every task, so cores that can get none would only slow the simulation.
unsigned cores_to_start(const TaskGraph& graph) {
  const auto may_use_a_core = [&](const GraphStep& step) {
    return step.kind == GraphStep::Kind::task && step.seconds[0] > 0 &&
           (step.worker == GraphStep::any_worker || std::cmp_less(step.worker, cores_in(graph)));
  };
  return cores_in(graph) == graph.workers.size() || std::ranges::any_of(graph.steps, may_use_a_core)
             ? cores_in(graph)
             : 0;
}

class Replay {
 public:
  explicit Replay(const TaskGraph& graph)
      : graph_(graph), laps_(graph.workers.size()), handles_(graph.buffer_bytes.size()) {
    model_.type = STARPU_PER_WORKER;
    model_.symbol = "recorded";
    model_.worker_cost_function = [](starpu_task* task, unsigned worker, unsigned) {
      return microseconds * job_of(task).seconds_on(static_cast<int>(worker));
    };
    starpu_codelet_init(&kernel_);
    kernel_.nbuffers = STARPU_VARIABLE_NBUFFERS;
    kernel_.model = &model_;
    kernel_.cuda_flags[0] = STARPU_CUDA_ASYNC;
    kernel_.cpu_funcs[0] = kernel_.cuda_funcs[0] = [](void**, void*) {};
    // SimGrid copies messages, so they need memory. All of them share it.
    std::int64_t largest = 0;
    for (const GraphStep& step : graph.steps) {
      if (step.kind == GraphStep::Kind::send || step.kind == GraphStep::Kind::receive)
        largest = std::max(largest, graph.buffer_bytes[step.uses[0].buffer]);
    }
    memory_.resize(static_cast<std::size_t>(largest) / sizeof(double) + 1);
    for (std::size_t worker = 0; worker < graph.workers.size(); ++worker)
      worker_masks_.emplace_back(worker / 32 + 1).back() = 1U << worker % 32;
    MPI_Comm_dup(MPI_COMM_WORLD, &collectives_);
  }

  Forecast run() {
    for (const GraphStep& step : graph_.steps) {
      if (const double seconds = submission_seconds(step); seconds > 0)
        starpu_sleep(static_cast<float>(seconds));
      take(step);
    }
    for (starpu_data_handle_t handle : handles_) {
      if (handle != nullptr) starpu_data_unregister_no_coherency(handle);
    }
    return laps_.total();
  }

 private:
  struct Job {
    Replay* replay;
    const GraphStep* step;

    [[nodiscard]] double seconds_on(int worker) const {
      return step->seconds.at(static_cast<std::size_t>(replay->graph_.workers[replay->place_of(worker)]));
    }
  };

  static const Job& job_of(starpu_task* task) { return *static_cast<const Job*>(task->cl_arg); }

  /// The graph lists the cores first, and StarPU the accelerators.
  [[nodiscard]] std::size_t place_of(int worker) const {
    return (static_cast<std::size_t>(worker) + cores_in(graph_)) % graph_.workers.size();
  }

  [[nodiscard]] unsigned worker_at(std::size_t place) const {
    return static_cast<unsigned>((place + graph_.workers.size() - cores_in(graph_)) % graph_.workers.size());
  }

  starpu_data_handle_t handle_of(const GraphStep::Use& use) {
    starpu_data_handle_t& handle = handles_[use.buffer];
    if (handle != nullptr) return handle;
    const auto words =
        std::max<std::int64_t>(1, graph_.buffer_bytes[use.buffer] / std::int64_t{sizeof(double)});
    starpu_vector_data_register(&handle, STARPU_MAIN_RAM, reinterpret_cast<std::uintptr_t>(memory_.data()),
                                static_cast<std::uint32_t>(words), sizeof(double));
    return handle;
  }

  void submit(const GraphStep& step) {
    std::vector<starpu_data_descr> uses;
    uses.reserve(step.uses.size());
    for (const GraphStep::Use& use : step.uses) uses.push_back({handle_of(use), mode_of(use.mode)});
    std::int32_t where = 0;
    for (const DeviceKind kind : graph_.workers) {
      if (step.seconds.at(static_cast<std::size_t>(kind)) > 0)
        where |= kind == DeviceKind::cpu ? STARPU_CPU : STARPU_CUDA;
    }
    starpu_task* task = starpu_task_build(where != 0 ? &kernel_ : &fence_, STARPU_DATA_MODE_ARRAY,
                                          uses.data(), static_cast<int>(uses.size()), 0);
    if (where != 0) {
      task->where = where;
      task->priority = step.priority;
      if (step.worker != GraphStep::any_worker) {
        std::vector<std::uint32_t>& only = worker_masks_[worker_at(static_cast<std::size_t>(step.worker))];
        task->workerids = only.data();
        task->workerids_len = static_cast<unsigned>(only.size());
      }
      task->cl_arg_free = 0;
      task->cl_arg = task->callback_arg = std::make_unique<Job>(Job{this, &step}).release();
      task->callback_func = finish;
    }
    if (starpu_task_submit(task) != 0) std::abort();
  }

  static void finish(void* argument) {
    const std::unique_ptr<Job> job(static_cast<Job*>(argument));
    const int worker = starpu_worker_get_id();
    const double end = starpu_timing_now() / microseconds;
    job->replay->laps_.add_task(job->replay->place_of(worker), end - job->seconds_on(worker), end,
                                job->step->is_compute);
  }

  void take(const GraphStep& step) {
    using enum GraphStep::Kind;
    starpu_data_handle_t first = step.uses.empty() ? nullptr : handle_of(step.uses[0]);
    switch (step.kind) {
      case task:
        return submit(step);
      case send:
        laps_.add_message(graph_.buffer_bytes[step.uses[0].buffer]);
        starpu_mpi_isend_detached(first, step.other_rank, step.tag, MPI_COMM_WORLD, nullptr, nullptr);
        return;
      case receive:
        starpu_mpi_irecv_detached(first, step.other_rank, step.tag, MPI_COMM_WORLD, nullptr, nullptr);
        return;
      case host_access:
        starpu_data_acquire(first, mode_of(step.uses[0].mode));
        starpu_sleep(static_cast<float>(step.seconds[0]));
        return starpu_data_release(first);
      case fetch:
        starpu_data_acquire_cb(
            first, STARPU_R,
            [](void* handle) { starpu_data_release(static_cast<starpu_data_handle_t>(handle)); }, first);
        return;
      case release:
        starpu_data_invalidate_submit(first);
        starpu_data_unregister_submit(first);
        handles_[step.uses[0].buffer] = nullptr;
        return;
      case collective:
        MPI_Barrier(collectives_);
        return;
      case wait:
        starpu_task_wait_for_all();
        starpu_mpi_wait_for_all(MPI_COMM_WORLD);
        return;
      case lap:
        // A rank that began the next lap early would count its wait for the others.
        MPI_Barrier(collectives_);
        return laps_.end_lap(step.weight);
    }
  }

  const TaskGraph& graph_;
  LapCounter laps_;
  std::vector<starpu_data_handle_t> handles_;
  std::vector<double> memory_;
  /// For each worker, a set of bits that holds it alone.
  std::vector<std::vector<std::uint32_t>> worker_masks_;
  starpu_perfmodel model_{};
  starpu_codelet kernel_{};
  starpu_codelet fence_{.where = STARPU_NOWHERE, .nbuffers = STARPU_VARIABLE_NBUFFERS};
  MPI_Comm collectives_ = MPI_COMM_NULL;
};

}  // namespace
}  // namespace triga::perfmodels

/// Takes the folder that holds the graphs.
int main(int count, char** words) {
  using namespace triga;
  const std::string stem = std::string(words[count - 1]) + "/" + std::to_string(starpu_mpi_world_rank());
  TaskGraph graph;
  std::ifstream input(stem + ".graph", std::ios::binary);
  perfmodels::transfer(input, graph);
  if (!input) return 1;

  starpu_conf conf{};
  starpu_conf_init(&conf);
  conf.precedence_over_environment_variables = 1;
  conf.sched_policy_name = graph.scheduler.c_str();
  conf.ncpus = static_cast<int>(perfmodels::cores_to_start(graph));
  conf.ncuda = static_cast<int>(graph.workers.size() - perfmodels::cores_in(graph));
  conf.nopencl = 0;
  if (starpu_init(&conf) != 0 || std::cmp_not_equal(starpu_worker_get_count(), conf.ncpus + conf.ncuda))
    return 1;
  if (starpu_mpi_init(&count, &words, 0) != 0) return 1;
  perfmodels::Replay replay(graph);
  const perfmodels::Forecast forecast = replay.run();
  std::ofstream output(stem + ".forecast", std::ios::binary);
  perfmodels::transfer(output, forecast);
  output.close();
  starpu_mpi_shutdown();
  starpu_shutdown();
  return 0;
}
