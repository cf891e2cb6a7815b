#pragma once

// What a launcher tells its tasks before they start MPI.

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace triga::detail {

/// A place among those who share something.
struct Claim {
  int position = 0;
  int claimants = 1;
};

struct Job {
  enum class Starter : std::uint8_t { none, open_mpi, pmi, srun, other };

  Starter starter = Starter::none;
  /// 0 if the launcher does not say.
  int tasks = 1;
  /// Of this task among those on its node, whether or not they are in our communicator.
  std::optional<Claim> place;
};

/// That of the innermost launcher, since `mpirun` may itself use `srun`.
Job announced_job();

/// Whether `TRIGA_MPI=off` makes each task a lone run. Throws `InputError` for an unknown value.
bool runs_alone();

struct TaskProcess {
  /// The launcher or its daemon on this node.
  pid_t launcher = 0;
  /// What that has started: this process, or a script that leads to it.
  pid_t task = 0;
};

/// Nothing if the launcher is of an unknown kind, or is outside this process's container.
std::optional<TaskProcess> find_task_process();

/// Reads a number for each node from one of Slurm's lists, such as "4(x2),3". Empty if it is not one.
std::vector<int> counts_by_node(const std::string& list);

}  // namespace triga::detail
