#include "runtime/comm/mpi_communicator.hpp"

#include <cstdlib>

#include "runtime/comm/host_program.hpp"
#include "runtime/comm/launcher_check.hpp"
#include "runtime/comm/watchdog.hpp"
#include "runtime/error.hpp"
#include "runtime/support/environment.hpp"
#include "runtime/support/guest_mode.hpp"

namespace triga::detail {
namespace {

/// MPI cannot be started twice, so it stays up until the process ends.
void start_mpi() {
  Environment settings;
  // A polling thread that never yields makes a message take a time slice when it shares a core.
  settings.suggest("OMPI_MCA_mpi_yield_when_idle", "1");
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &provided);
  std::atexit([] {
    if (!has_mpi_ended()) MPI_Finalize();
  });
}

}  // namespace

std::unique_ptr<Communicators> Communicators::open() {
  if (is_guest() || has_mpi_ended()) return nullptr;
  int started = 0;
  MPI_Initialized(&started);
  if (started == 0) {
    if (!is_rank_of_launcher()) return nullptr;
    start_mpi();
    int size = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    require_whole_job(size);
  }
  return join(MPI_COMM_WORLD);
}

std::unique_ptr<Communicators> Communicators::join(MPI_Comm world) {
  int size = 0;
  MPI_Comm_size(world, &size);
  if (size == 1) return nullptr;
  int provided = 0;
  MPI_Query_thread(&provided);
  if (provided < MPI_THREAD_MULTIPLE)
    throw Error("several ranks need an MPI started with MPI_THREAD_MULTIPLE");
  return std::make_unique<Communicators>(world);
}

Communicators::Communicators(MPI_Comm world) : watchdog(std::make_unique<Watchdog>(world)) {
  MPI_Comm_dup(world, &collectives);
  MPI_Comm_dup(world, &tasks);
}

Communicators::~Communicators() {
  if (has_mpi_ended()) return;
  MPI_Comm_free(&tasks);
  MPI_Comm_free(&collectives);
}

}  // namespace triga::detail
