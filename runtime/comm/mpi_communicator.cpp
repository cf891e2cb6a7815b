#include "runtime/comm/mpi_communicator.hpp"
#include <fmt/core.h>
#include <cstdlib>
#include <limits>
#include <thread>
#include "runtime/comm/host_program.hpp"
#include "runtime/comm/launcher_check.hpp"
#include "runtime/comm/local_communicator.hpp"
#include "runtime/error.hpp"
#include "runtime/support/environment.hpp"
#include "runtime/support/guest_mode.hpp"
#include "runtime/support/stopwatch.hpp"
#include "runtime/support/submit_clock.hpp"

namespace triga::detail {
namespace {

/// When a failed rank tells the others to skip their tasks. Usually they have all failed alike, and come
/// sooner.
constexpr double quiet_seconds = 0.25;

/// MPI cannot be started twice, so it stays up until the process ends.
void start_mpi() {
  Environment settings;
  // A polling thread that never yields makes a message take a time slice when it shares a core.
  settings.suggest("OMPI_MCA_mpi_yield_when_idle", "1");
  const std::jthread watch = watch_for_absent_tasks();
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &provided);
  std::atexit([] {
    if (!has_mpi_ended()) MPI_Finalize();
  });
}

/// Counts and offsets as MPI's variable-size collectives want them.
struct Displacements {
  explicit Displacements(std::span<const std::int64_t> sizes) {
    for (const auto size : sizes) {
      if (total + size > std::numeric_limits<int>::max()) throw Error("over 2^31 values cannot be gathered");
      counts.push_back(static_cast<int>(size));
      offsets.push_back(static_cast<int>(total));
      total += size;
    }
  }

  std::vector<int> counts;
  std::vector<int> offsets;
  std::int64_t total = 0;
};

}  // namespace

std::unique_ptr<RankCommunicator> open_communicator() {
  if (is_guest() || has_mpi_ended()) return std::make_unique<LocalCommunicator>();
  int started = 0;
  MPI_Initialized(&started);
  if (started == 0) {
    if (!is_rank_of_launcher()) return std::make_unique<LocalCommunicator>();
    start_mpi();
    int size = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    require_whole_job(size);
  }
  return join_communicator(MPI_COMM_WORLD);
}

std::unique_ptr<RankCommunicator> join_communicator(MPI_Comm world) {
  int size = 0;
  MPI_Comm_size(world, &size);
  if (size == 1) return std::make_unique<LocalCommunicator>();
  int provided = 0;
  MPI_Query_thread(&provided);
  if (provided < MPI_THREAD_MULTIPLE)
    throw Error("several ranks need an MPI started with MPI_THREAD_MULTIPLE");
  return std::make_unique<MpiCommunicator>(world);
}

MpiCommunicator::MpiCommunicator(MPI_Comm world) : watchdog_(world) {
  MPI_Comm_dup(world, &collectives_);
  MPI_Comm_dup(world, &tasks_);
  MPI_Comm_rank(collectives_, &rank_);
  MPI_Comm_size(collectives_, &count_);
}

MpiCommunicator::~MpiCommunicator() {
  if (has_mpi_ended()) return;
  MPI_Comm_free(&tasks_);
  MPI_Comm_free(&collectives_);
}

int MpiCommunicator::ranks_on_this_node() const {
  int neighbours = 0;
  for (int other = 0; other < count_; ++other)
    neighbours += watchdog_.host_of(other) == watchdog_.host_of(rank_) ? 1 : 0;
  return neighbours;
}

RankCommunicator::Announcement MpiCommunicator::announce(const Announcement& mine, std::int64_t call,
                                                         const std::function<void()>& give_up) {
  const SubmitClock::Pause pause;
  const bool may_differ = give_up || has_heard_of_failure();
  may_differ ? calls().add_failure() : calls().add_collective(call);
  Announcement values{};
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(mine.data(), values.data(), static_cast<int>(mine.size()), MPI_INT64_T, MPI_MAX,
                 collectives_, &request);
  const Stopwatch waited;
  for (int done = 0; give_up && done == 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE)) {
    if (waited.seconds() > failure_patience_seconds) give_up();
    if (waited.seconds() > quiet_seconds) watchdog_.report_failure(call);
    std::this_thread::yield();
  }
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  return values;
}

std::vector<std::string> MpiCommunicator::trade(std::span<const Parcel> outgoing,
                                                std::span<const int> sources) {
  const SubmitClock::Pause pause;
  constexpr int tag = 0;
  // A count is an int, so a parcel travels in parts, of which only the last is short.
  constexpr std::size_t part_bytes = std::size_t{1} << 30;
  std::vector<MPI_Request> sends;
  for (const auto& [target, bytes] : outgoing) {
    for (std::size_t start = 0; start <= bytes.size(); start += part_bytes) {
      const std::string_view part = bytes.substr(start, part_bytes);
      MPI_Isend(part.data(), static_cast<int>(part.size()), MPI_BYTE, target, tag, collectives_,
                &sends.emplace_back());
    }
  }
  std::vector<std::string> incoming;
  for (const int source : sources) {
    std::string& bytes = incoming.emplace_back();
    for (int length = part_bytes; length == part_bytes;) {
      MPI_Status status;
      MPI_Probe(source, tag, collectives_, &status);
      MPI_Get_count(&status, MPI_BYTE, &length);
      bytes.resize(bytes.size() + static_cast<std::size_t>(length));
      MPI_Recv(bytes.data() + bytes.size() - length, length, MPI_BYTE, source, tag, collectives_,
               MPI_STATUS_IGNORE);
    }
  }
  MPI_Waitall(static_cast<int>(sends.size()), sends.data(), MPI_STATUSES_IGNORE);
  return incoming;
}

std::string MpiCommunicator::broadcast(std::string text, int from) {
  const SubmitClock::Pause pause;
  auto length = static_cast<int>(text.size());
  MPI_Bcast(&length, 1, MPI_INT, from, collectives_);
  text.resize(static_cast<std::size_t>(length));
  MPI_Bcast(text.data(), length, MPI_CHAR, from, collectives_);
  return text;
}

void MpiCommunicator::gather(const void* mine, void* all, std::size_t element_size,
                             std::span<const std::int64_t> sizes, bool everywhere) {
  const SubmitClock::Pause pause;
  const Displacements layout(sizes);
  const int sent = layout.counts[static_cast<std::size_t>(rank_)];
  MPI_Datatype element = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(static_cast<int>(element_size), MPI_BYTE, &element);
  MPI_Type_commit(&element);
  if (everywhere) {
    MPI_Allgatherv(mine, sent, element, all, layout.counts.data(), layout.offsets.data(), element,
                   collectives_);
  } else {
    MPI_Gatherv(mine, sent, element, all, layout.counts.data(), layout.offsets.data(), element, 0,
                collectives_);
  }
  MPI_Type_free(&element);
}

RankCommunicator::Lists MpiCommunicator::exchange(const Lists& outgoing) {
  const SubmitClock::Pause pause;
  std::vector<std::int64_t> sent_sizes;
  std::vector<std::int32_t> sent;
  for (const auto& values : outgoing) {
    sent_sizes.push_back(std::ssize(values));
    sent.insert(sent.end(), values.begin(), values.end());
  }
  std::vector<std::int64_t> received_sizes(outgoing.size());
  MPI_Alltoall(sent_sizes.data(), 1, MPI_INT64_T, received_sizes.data(), 1, MPI_INT64_T, collectives_);

  const Displacements from(sent_sizes);
  const Displacements to(received_sizes);
  std::vector<std::int32_t> received(static_cast<std::size_t>(to.total));
  MPI_Alltoallv(sent.data(), from.counts.data(), from.offsets.data(), MPI_INT32_T, received.data(),
                to.counts.data(), to.offsets.data(), MPI_INT32_T, collectives_);
  Lists incoming;
  for (std::size_t source = 0; source < outgoing.size(); ++source) {
    const auto first = received.begin() + to.offsets[source];
    incoming.emplace_back(first, first + to.counts[source]);
  }
  return incoming;
}

bool MpiCommunicator::is_asked_to_stop(std::int64_t call, bool asks) {
  if (asks) watchdog_.ask_to_stop(call);
  return watchdog_.is_asked_to_stop(call);
}

std::string MpiCommunicator::error_suffix() const {
  // A file that is missing on one host is there on the one where the user looks.
  const std::string& host = watchdog_.host_of(rank_);
  return host == watchdog_.host_of(0) ? "" : fmt::format(" (rank {} on {})", rank_, host);
}

}  // namespace triga::detail
