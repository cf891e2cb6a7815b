#pragma once

// Living inside a program that has its own use for MPI.

#include <mpi.h>

#include "runtime/ranks.hpp"

namespace triga::detail {

bool has_mpi_ended();

/// Throws `Error` unless MPI runs, and this process is within that communicator.
MPI_Comm checked(Communicator communicator);

}  // namespace triga::detail
