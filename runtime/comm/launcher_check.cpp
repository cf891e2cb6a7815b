#include "runtime/comm/launcher_check.hpp"

#include <fmt/core.h>
#include <mpi.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <string>
#include <utility>

#include "runtime/comm/job.hpp"
#include "runtime/comm/processes.hpp"
#include "runtime/error.hpp"
#include "runtime/support/environment.hpp"
#include "runtime/support/log.hpp"

namespace triga::detail {
namespace {

constexpr const char* lone_remedy = "For a separate run in each task, set TRIGA_MPI=off";

const char* launcher_of(const Job& job) {
  if (job.starter == Job::Starter::open_mpi) return "an Open MPI launcher";
  return job.starter == Job::Starter::srun ? "srun"
                                           : "a PMI launcher, such as MPICH's or Intel MPI's mpiexec,";
}

[[noreturn]] void refuse(const Job& job) {
#ifdef OPEN_MPI
  constexpr const char* protocol = "pmix";
#else
  constexpr const char* protocol = "pmi2";
#endif
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> version{};
  int length = 0;
  MPI_Get_library_version(version.data(), &length);
  std::string library = version.data();
  library.resize(std::min(library.size(), library.find_first_of(",\n")));
  std::ranges::replace(library, '\t', ' ');
  throw InputError(fmt::format(
      "{} started {} processes, which this program's MPI ({}) cannot join into one run; start it "
      "with that MPI's own mpirun, or with srun and an --mpi that it supports, such as --mpi={}. {}",
      launcher_of(job), job.tasks, library, protocol, lone_remedy));
}

/// Without PMIx or a plug-in for the launcher, Open MPI aborts in `MPI_Init` or starts each process alone.
bool can_reach_launcher() {
#ifdef OPEN_MPI
  if (variable("OMPI_COMM_WORLD_SIZE") || variable("PMIX_RANK") || variable("FLUX_JOB_ID")) return true;
  if (!variable("SLURM_STEP_NUM_TASKS") && !variable("ALPS_APP_ID")) return false;
  int provided = 0;
  if (MPI_T_init_thread(MPI_THREAD_SINGLE, &provided) != MPI_SUCCESS) return true;
  const bool has_plug_in =
      std::ranges::any_of(std::array{"opal_pmix_s1", "opal_pmix_s2", "opal_pmix_cray"}, [](const char* name) {
        int index = 0;
        return MPI_T_category_get_index(name, &index) == MPI_SUCCESS;
      });
  // Open MPI 4 cannot be started once this interface has been closed.
  if (!has_plug_in) MPI_T_finalize();
  return has_plug_in;
#else
  return true;
#endif
}

void wait_for_tasks(const std::stop_token& has_started, const Job& job) {
  using namespace std::chrono_literals;
  constexpr auto long_wait = 30s;
  const auto process = find_task_process();
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any never;
  int running_before = -1;
  bool has_warned = false;
  for (auto waited = 0s, pause = 2s;; pause = std::clamp(waited / 2, 2s, long_wait)) {
    if (never.wait_for(lock, has_started, pause, [&] { return has_started.stop_requested(); })) return;
    waited += pause;
    if (process && job.place) {
      // While their number grows, the launcher is still starting them.
      const int running = count_children_of(process->launcher);
      if (running > 0 && running < job.place->claimants && running <= running_before) {
        log::write(
            log::Level::error,
            fmt::format("{} started {} processes on this node, but {} ended without joining this run; "
                        "every task must run the program. {}",
                        launcher_of(job), job.place->claimants, job.place->claimants - running, lone_remedy));
        std::_Exit(2);
      }
      running_before = running;
    }
    if (waited >= long_wait && job.place.value_or(Claim{}).position == 0 && !std::exchange(has_warned, true))
      log::warning("MPI is still waiting for the launcher's other tasks to start it. {}", lone_remedy);
  }
}

}  // namespace

bool is_rank_of_launcher() {
  const Job job = announced_job();
  // A task can start MPI only once, so a script could not run the program again.
  if (runs_alone() || job.tasks == 1) return false;
  if (can_reach_launcher()) return true;
  if (job.tasks > 1) refuse(job);
  return false;
}

std::jthread watch_for_absent_tasks() {
  return std::jthread(wait_for_tasks, announced_job());
}

bool is_first_of_launcher() {
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"}) {
    // A script or a program that the launcher has started may run this one on any of its ranks.
    if (const int rank = number_in(name); rank >= 0) return rank == 0 || variable_of(getppid(), name);
  }
  return true;
}

void require_whole_job(int found) {
  if (const Job job = announced_job(); found < job.tasks) refuse(job);
}

}  // namespace triga::detail
