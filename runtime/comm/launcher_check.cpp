#include "runtime/comm/launcher_check.hpp"

#include <fmt/core.h>
#include <mpi.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <string>

#include "runtime/comm/launcher_marks.hpp"
#include "runtime/error.hpp"
#include "runtime/io/files.hpp"
#include "runtime/support/environment.hpp"

namespace triga::detail {
namespace {

struct Job {
  const char* launcher = "";
  int processes = 1;
  const char* variables = "";
};

/// The innermost launcher comes first: `mpirun` may itself use `srun`.
Job announced_job() {
  const bool is_slurm = variable("SLURM_STEP_NUM_TASKS") && !variable("MPI_LOCALNRANKS");
  for (const auto& [name, launcher] :
       {std::pair{"OMPI_COMM_WORLD_SIZE", "an Open MPI launcher"},
        {"PMI_SIZE", is_slurm ? "srun" : "a PMI launcher, such as MPICH's or Intel MPI's mpiexec,"},
        {"SLURM_STEP_NUM_TASKS", "srun"}}) {
    if (const int processes = number_in(name); processes > 0)
      return {launcher, processes, is_slurm ? "SLURM_STEP_NUM_TASKS and the PMI_ variables" : name};
  }
  return {};
}

[[noreturn]] void refuse(const Job& job) {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> version{};
  int length = 0;
  MPI_Get_library_version(version.data(), &length);
  std::string library = version.data();
  library.resize(std::min(library.size(), library.find_first_of(",\n")));
  throw InputError(fmt::format(
      "{} started {} processes, which this program's MPI ({}) cannot join into one run; start it with that "
      "MPI's own mpirun, or with srun and an --mpi that it supports, such as --mpi=pmix. For separate runs, "
      "unset {}",
      job.launcher, job.processes, library, job.variables));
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

}  // namespace

bool is_rank_of_launcher() {
  const Job job = announced_job();
  const bool is_marked =
      std::ranges::any_of(launcher_marks, [](const char* name) { return variable(name).has_value(); });
  if (!is_marked && job.processes == 1) return false;
  if (can_reach_launcher()) return true;
  if (job.processes > 1) refuse(job);
  return false;
}

bool is_first_of_launcher() {
  // A script or a program that the launcher has started may run this one on any of its ranks.
  const std::string inherited = read_file(fmt::format("/proc/{}/environ", getppid())).value_or("");
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"}) {
    if (const int rank = number_in(name); rank >= 0)
      return rank == 0 || inherited.find(name) != std::string::npos;
  }
  return true;
}

void require_whole_job(int found) {
  if (const Job job = announced_job(); found == 1 && job.processes > 1) refuse(job);
}

std::optional<Claim> place_in_job() {
  for (const auto& [position, count] : {std::pair{"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
                                        {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"}}) {
    const Claim claim{number_in(position), number_in(count)};
    if (claim.position >= 0 && claim.position < claim.claimants) return claim;
  }
  return std::nullopt;
}

}  // namespace triga::detail
