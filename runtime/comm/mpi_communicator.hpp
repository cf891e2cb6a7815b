#pragma once

#include <mpi.h>

#include <memory>

namespace triga::detail {

class Watchdog;

/// Private copies of the ranks' communicator, so that no message of ours meets one of the program's.
struct Communicators {
  /// Starts MPI under a launcher, and joins it if the program has started it. Otherwise returns null.
  static std::unique_ptr<Communicators> open();
  /// Null if `world` is one process.
  static std::unique_ptr<Communicators> join(MPI_Comm world);

  explicit Communicators(MPI_Comm world);
  ~Communicators();
  Communicators(const Communicators&) = delete;
  Communicators& operator=(const Communicators&) = delete;

  MPI_Comm collectives = MPI_COMM_NULL;
  /// StarPU's polling thread uses this one.
  MPI_Comm tasks = MPI_COMM_NULL;
  const std::unique_ptr<Watchdog> watchdog;
};

}  // namespace triga::detail
