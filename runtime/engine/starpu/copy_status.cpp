#include "runtime/engine/starpu/copy_status.hpp"

#include <chrono>
#include <thread>

#include "runtime/comm/mpi_communicator.hpp"
#include "runtime/support/stopwatch.hpp"

namespace triga::detail {
namespace {

/// One message in so many is synchronous, so that an owner cannot run ahead and fill the other's memory.
constexpr std::int64_t most_ahead = 1 << 14;

/// Returns false if a rank has failed first: it submits no more, and the tasks are skipped anyway.
template <class Condition>
bool await(const MpiCommunicator& communicator, Condition holds) {
  constexpr double seconds_before_sleep = 100e-6;
  for (const Stopwatch waited; !holds();) {
    if (communicator.has_heard_of_failure()) return holds();
    // The workers need the core.
    if (waited.seconds() > seconds_before_sleep) std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  return true;
}

/// Keeps what an interrupted runtime has left unread from a later one. The tags up to 32767 are portable.
int tag_of(const Ranks& ranks) {
  return static_cast<int>(ranks.collective_calls() % 32768);
}

}  // namespace

void CopyStatus::tell(int runner, bool is_current) {
  const MpiCommunicator& communicator = MpiCommunicator::of(ranks_);
  // The status is the message's length, so there is no buffer to keep.
  static constexpr char outdated = 1;
  const bool is_synchronous = ++told_[runner] % most_ahead == 0;
  MPI_Request request = MPI_REQUEST_NULL;
  (is_synchronous ? MPI_Issend : MPI_Isend)(&outdated, is_current ? 0 : 1, MPI_CHAR, runner, tag_of(ranks_),
                                            communicator.collectives(), &request);
  if (is_synchronous) {
    await(communicator, [&] {
      int done = 0;
      MPI_Test(&request, &done, MPI_STATUS_IGNORE);
      return done != 0;
    });
  }
  if (request != MPI_REQUEST_NULL) MPI_Request_free(&request);
}

bool CopyStatus::is_current(int owner) const {
  const MpiCommunicator& communicator = MpiCommunicator::of(ranks_);
  const auto has_arrived = [&] {
    int found = 0;
    MPI_Iprobe(owner, tag_of(ranks_), communicator.collectives(), &found, MPI_STATUS_IGNORE);
    return found != 0;
  };
  if (!await(communicator, has_arrived)) return true;
  char outdated = 0;
  MPI_Recv(&outdated, 1, MPI_CHAR, owner, tag_of(ranks_), communicator.collectives(), MPI_STATUS_IGNORE);
  return outdated == 0;
}

}  // namespace triga::detail
