#pragma once

// Living inside a program that has its own use for MPI.

#include <mpi.h>

#include <optional>

#include "runtime/ranks.hpp"

namespace triga::detail {

bool has_mpi_ended();

/// Throws `Error` unless MPI runs, and this process is within that communicator.
MPI_Comm checked(Communicator communicator);

/// Until `forget_at_finalize`, `MPI_Finalize` first waits for the tasks, and for their messages on `tasks`.
void drain_at_finalize(const MPI_Comm& tasks);
void forget_at_finalize();

/// A place among those who share something.
struct Claim {
  int position = 0;
  int claimants = 1;
};

/// This process among all that the launcher started on its node, whether or not they are in our communicator.
std::optional<Claim> place_in_job();

}  // namespace triga::detail
