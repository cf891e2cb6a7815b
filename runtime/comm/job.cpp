#include "runtime/comm/job.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <sstream>
#include <string_view>

#include "runtime/comm/launcher_marks.hpp"
#include "runtime/comm/processes.hpp"
#include "runtime/error.hpp"
#include "runtime/support/environment.hpp"

namespace triga::detail {
namespace {

std::optional<Claim> place_among(int position, int count) {
  return position >= 0 && position < count ? std::optional(Claim{position, count}) : std::nullopt;
}

std::optional<Claim> place_in_step() {
  // The parts of a heterogeneous job number their nodes in more than one way.
  if (variable("SLURM_HET_SIZE")) return std::nullopt;
  const auto tasks = counts_by_node(variable("SLURM_STEP_TASKS_PER_NODE").value_or(""));
  const int node = std::max(0, number_in("SLURM_NODEID"));
  return node < std::ssize(tasks) ? place_among(number_in("SLURM_LOCALID"), tasks[node]) : std::nullopt;
}

/// `srun --pty bash` gives only the first task a terminal, and what is typed there has the whole step.
bool is_typed_at_terminal() {
  const pid_t task = number_in("SLURM_TASK_PID");
  if (!variable("SLURM_PTY_PORT") || task == getpid()) return false;
  const auto words = command_line_of(task);
  return !words.empty() &&
         std::all_of(words.begin() + 1, words.end(), [](const auto& word) { return word.starts_with('-'); });
}

}  // namespace

Job announced_job() {
  using enum Job::Starter;
  if (const int tasks = number_in("OMPI_COMM_WORLD_SIZE"); tasks > 0) {
    return {open_mpi, tasks,
            place_among(number_in("OMPI_COMM_WORLD_LOCAL_RANK"), number_in("OMPI_COMM_WORLD_LOCAL_SIZE"))};
  }
  const int pmi_tasks = std::max(0, number_in("PMI_SIZE"));
  const int step_tasks = number_in("SLURM_STEP_NUM_TASKS");
  // Another launcher's daemons may be the step's tasks.
  const bool is_step = step_tasks > 0 && !variable("MPI_LOCALNRANKS") &&
                       (pmi_tasks == 0 || pmi_tasks == step_tasks) &&
                       variable("PMIX_NAMESPACE").value_or("slurm").starts_with("slurm");
  if (is_step) return is_typed_at_terminal() ? Job{} : Job{srun, step_tasks, place_in_step()};
  if (pmi_tasks > 0 || variable("MPI_LOCALNRANKS"))
    return {pmi, pmi_tasks, place_among(number_in("MPI_LOCALRANKID"), number_in("MPI_LOCALNRANKS"))};
  const bool is_marked =
      std::ranges::any_of(launcher_marks, [](const char* name) { return variable(name).has_value(); });
  return is_marked ? Job{other, 0} : Job{};
}

bool runs_alone() {
  const std::string setting = variable("TRIGA_MPI").value_or("");
  if (!setting.empty() && setting != "auto" && setting != "off")
    throw InputError(fmt::format("TRIGA_MPI must be auto or off, not '{}'", setting));
  return setting == "off";
}

std::optional<TaskProcess> find_task_process() {
  constexpr auto launchers =
      std::to_array<std::string_view>({"mpirun", "mpiexec", "mpirun.openmpi", "mpiexec.openmpi", "orterun",
                                       "orted", "prterun", "prted", "prte", "hydra_pmi_proxy", "slurmstepd"});
  constexpr std::array rank_variables{"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID"};
  const auto* rank =
      std::ranges::find_if(rank_variables, [](const char* name) { return variable(name).has_value(); });
  // A script of one of those names may start the real launcher, which is known by having no rank.
  std::optional<TaskProcess> without_rank;
  for (TaskProcess found{getppid(), getpid()}; found.launcher > 0;
       found = {parent_of(found.launcher), found.launcher}) {
    if (std::ranges::count(launchers, program_of(found.launcher)) > 0) return without_rank.value_or(found);
    if (!without_rank && rank != rank_variables.end() && !variable_of(found.launcher, *rank))
      without_rank = found;
  }
  return std::nullopt;
}

std::vector<int> counts_by_node(const std::string& list) {
  constexpr int most_nodes = 1 << 20;
  std::vector<int> counts;
  std::istringstream items(list);
  for (std::string item; std::getline(items, item, ',');) {
    int count = 0;
    int nodes = 1;
    std::istringstream(item) >> count;
    if (const auto repeat = item.find("(x"); repeat != item.npos)
      std::istringstream(item.substr(repeat + 2)) >> nodes;
    if (count < 1 || nodes < 1 || nodes > most_nodes) return {};
    counts.insert(counts.end(), nodes, count);
  }
  return counts;
}

}  // namespace triga::detail
