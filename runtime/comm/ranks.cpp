#include "runtime/ranks.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <limits>
#include <mutex>
#include <new>
#include <optional>
#include <thread>
#include <utility>

#include "runtime/comm/host_program.hpp"
#include "runtime/comm/local_communicator.hpp"
#include "runtime/comm/mpi_communicator.hpp"
#include "runtime/comm/watchdog.hpp"
#include "runtime/error.hpp"
#include "runtime/interruption.hpp"
#include "runtime/io/unfinished_file.hpp"
#include "runtime/support/log.hpp"
#include "runtime/support/stopwatch.hpp"

namespace triga {
namespace {

/// How long a failed rank waits for the others to reach a collective call.
constexpr double patience_seconds = 8;
/// When it tells them to skip their tasks. Usually they have all failed alike, and come sooner.
constexpr double quiet_seconds = 0.25;

/// As a shell reports SIGTERM.
constexpr int interrupted_status = 143;

struct Verdict {
  int exit_status = 0;
  std::string message;
};

Verdict describe(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const Interrupted& stop) {
    return {interrupted_status, stop.what()};
  } catch (const InputError& error) {
    return {2, error.what()};
  } catch (const std::bad_alloc&) {
    return {1, "out of memory"};
  } catch (const std::exception& error) {
    return {1, error.what()};
  } catch (...) {
    return {1, "unknown error"};
  }
}

/// Whether another rank has failed, and waits for this one at its next collective call.
bool has_heard_of_failure(const detail::Communicators* communicators) {
  return communicators != nullptr && communicators->watchdog->has_heard_of_failure();
}

/// A file that is missing on one host is there on the one where the user looks.
std::string place_of(int rank, const detail::Communicators& communicators) {
  const std::string& host = communicators.watchdog->host_of(rank);
  return host == communicators.watchdog->host_of(0) ? "" : fmt::format(" (rank {} on {})", rank, host);
}

/// Counts and offsets as MPI's variable-size collectives want them.
struct Layout {
  explicit Layout(const std::vector<std::int64_t>& sizes) {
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

struct Ranks::Failure {
  std::mutex mutex;
  std::exception_ptr first;
  std::atomic<bool> recorded = false;
  /// Every rank knows, so no further message is needed.
  bool shared = false;

  /// Of `first`, if that is an interruption, which lasts only until the request is withdrawn.
  std::optional<int> halt;

  void keep(std::exception_ptr failure) {
    first = std::move(failure);
    halt.reset();
    if (describe(first).exit_status == interrupted_status) {
      detail::halt();
      halt = detail::halts_withdrawn();
    }
    recorded = !halt;
  }

  void forget_withdrawn() {
    if (!halt || halt == detail::halts_withdrawn()) return;
    first = nullptr;
    halt.reset();
    shared = false;
  }

  std::exception_ptr get() {
    const std::scoped_lock lock(mutex);
    forget_withdrawn();
    if (!first && detail::is_halted())
      keep(std::make_exception_ptr(Interrupted(detail::interruption_message)));
    return first;
  }
};

Ranks::Ranks() : Ranks(detail::Communicators::open()) {}

Ranks::Ranks(Communicator communicator) : Ranks(detail::Communicators::join(detail::checked(communicator))) {}

Ranks::Ranks(std::unique_ptr<detail::Communicators> communicators)
    : communicators_(std::move(communicators)), failure_(std::make_unique<Failure>()) {
  if (!communicators_) return;
  MPI_Comm_rank(communicators_->collectives, &rank_);
  MPI_Comm_size(communicators_->collectives, &count_);
}

Ranks::Ranks(detail::Ensemble& ensemble, int rank)
    : rank_(rank), count_(ensemble.count()), ensemble_(&ensemble), failure_(std::make_unique<Failure>()) {}

Ranks::~Ranks() = default;

void Ranks::record_failure(std::exception_ptr failure) {
  const std::scoped_lock lock(failure_->mutex);
  failure_->forget_withdrawn();
  if (failure_->first || has_heard_of_failure(communicators())) return;
  // What goes wrong once tasks are being skipped comes of that.
  const bool follows_from_halt = detail::has_halted() && describe(failure).exit_status != interrupted_status;
  failure_->keep(follows_from_halt ? std::make_exception_ptr(Interrupted(detail::interruption_message))
                                   : std::move(failure));
}

bool Ranks::has_failed() const {
  return failure_->recorded || detail::is_halted() || has_heard_of_failure(communicators());
}

void Ranks::abort() const {
  const auto failure = failure_->get();
  const Verdict verdict = failure ? describe(failure) : Verdict{1, "the ranks lost step with one another"};
  if (communicators_) {
    // The rank that failed has the message, and ends the job itself.
    if (!failure && has_failed())
      std::this_thread::sleep_for(std::chrono::duration<double>(patience_seconds));
    communicators_->watchdog->end_job(verdict.exit_status,
                                      verdict.message + place_of(rank_, *communicators_));
  }
  log::write(log::Level::error, verdict.message);
  remove_unfinished_files();
  std::_Exit(verdict.exit_status);
}

void Ranks::together(const std::function<void()>& work) {
  try {
    work();
  } catch (...) {
    // One rank has nobody to tell, and can go on after the caller has handled the error.
    if (count_ == 1) throw;
    record_failure(std::current_exception());
  }
  check();
}

void Ranks::apart(const std::function<void()>& work) {
  const int rank = std::exchange(rank_, 0);
  const int count = std::exchange(count_, 1);
  try {
    work();
  } catch (...) {
    record_failure(std::current_exception());
  }
  rank_ = rank;
  count_ = count;
  // The others may be a long way behind, which is no reason to abort them.
  if (communicators_) MPI_Barrier(communicators_->collectives);
  check();
}

std::vector<std::int64_t> Ranks::gather_sizes(std::int64_t mine, bool has_failed) {
  std::vector<std::int64_t> sizes(static_cast<std::size_t>(count_));
  if (ensemble_ != nullptr) {
    std::ranges::transform(*ensemble_->share(rank_, std::to_string(mine)), sizes.begin(),
                           [](const std::string& size) { return std::stoll(size); });
    return sizes;
  }
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallgather(&mine, 1, MPI_INT64_T, sizes.data(), 1, MPI_INT64_T, communicators_->collectives, &request);
  const Stopwatch waited;
  for (int done = 0; has_failed && done == 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE)) {
    if (waited.seconds() > patience_seconds) abort();
    if (waited.seconds() > quiet_seconds) communicators_->watchdog->report_failure(collective_calls_);
    std::this_thread::yield();
  }
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  return sizes;
}

std::string Ranks::broadcast(std::string text, int from) {
  if (ensemble_ != nullptr) return ensemble_->share(rank_, std::move(text))->at(from);
  auto length = static_cast<int>(text.size());
  MPI_Bcast(&length, 1, MPI_INT, from, communicators_->collectives);
  text.resize(static_cast<std::size_t>(length));
  MPI_Bcast(text.data(), length, MPI_CHAR, from, communicators_->collectives);
  return text;
}

std::vector<std::int64_t> Ranks::announce(std::int64_t size) {
  const auto failure = failure_->get();
  if (failure && (count_ == 1 || failure_->shared)) std::rethrow_exception(failure);
  if (count_ == 1) return {size};

  // A negative size is a failed rank's exit status.
  Verdict verdict = failure ? describe(failure) : Verdict{};
  ++collective_calls_;
  if (communicators_) {
    detail::CallLog& calls = communicators_->watchdog->calls();
    const bool may_differ = failure || has_heard_of_failure(communicators());
    may_differ ? calls.add_failure() : calls.add_collective(collective_calls_);
  }
  auto sizes = gather_sizes(failure ? -verdict.exit_status : size, failure != nullptr);
  // A stopped rank sends unfinished data, which may make the others fail too.
  auto failed = std::ranges::find(sizes, -interrupted_status);
  if (failed == sizes.end())
    failed = std::ranges::find_if(sizes, [](std::int64_t announced) { return announced < 0; });
  if (failed == sizes.end()) return sizes;
  if (communicators_ && *failed != -interrupted_status) verdict.message += place_of(rank_, *communicators_);
  verdict.message = broadcast(verdict.message, static_cast<int>(failed - sizes.begin()));

  const std::scoped_lock lock(failure_->mutex);
  if (*failed == -interrupted_status) {
    failure_->keep(std::make_exception_ptr(Interrupted(verdict.message)));
  } else {
    failure_->keep(*failed == -2 ? std::make_exception_ptr(InputError(verdict.message))
                                 : std::make_exception_ptr(Error(verdict.message)));
  }
  failure_->shared = true;
  if (communicators_) communicators_->watchdog->settle_failure(collective_calls_);
  std::rethrow_exception(failure_->first);
}

void Ranks::collect_elements(const void* mine, void* all, std::size_t element_size,
                             const std::vector<std::int64_t>& sizes, bool everywhere) {
  const Layout layout(sizes);
  const int sent = layout.counts[static_cast<std::size_t>(rank_)];
  if (ensemble_ != nullptr) {
    const auto parts = ensemble_->share(rank_, {static_cast<const char*>(mine), sent * element_size});
    if (!everywhere && rank_ != 0) return;
    for (const std::string& part : *parts) all = std::ranges::copy(part, static_cast<char*>(all)).out;
    return;
  }
  MPI_Datatype element = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(static_cast<int>(element_size), MPI_BYTE, &element);
  MPI_Type_commit(&element);
  if (everywhere) {
    MPI_Allgatherv(mine, sent, element, all, layout.counts.data(), layout.offsets.data(), element,
                   communicators_->collectives);
  } else {
    MPI_Gatherv(mine, sent, element, all, layout.counts.data(), layout.offsets.data(), element, 0,
                communicators_->collectives);
  }
  MPI_Type_free(&element);
}

std::vector<std::string> Ranks::text_from_each(const std::string& mine) {
  const auto lengths = from_each(mine.size());
  const auto letters = all_gather(std::span(mine));
  std::vector<std::string> texts;
  auto next = letters.begin();
  for (const auto length : lengths) {
    texts.emplace_back(next, next + static_cast<std::ptrdiff_t>(length));
    next += static_cast<std::ptrdiff_t>(length);
  }
  return texts;
}

bool Ranks::any(bool mine) {
  return std::ranges::max(announce(mine ? 1 : 0)) > 0;
}

std::vector<std::vector<std::int32_t>> Ranks::exchange(
    const std::vector<std::vector<std::int32_t>>& outgoing) {
  check();
  if (count_ == 1) return outgoing;
  std::vector<std::vector<std::int32_t>> incoming;
  for (int target = 0; ensemble_ != nullptr && target < count_; ++target) {
    const auto bytes = std::as_bytes(std::span(outgoing.at(target)));
    const auto parts = ensemble_->share(rank_, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    for (std::size_t source = 0; target == rank_ && source < parts->size(); ++source) {
      const std::string& part = (*parts)[source];
      std::ranges::copy(
          part, reinterpret_cast<char*>(incoming.emplace_back(part.size() / sizeof(std::int32_t)).data()));
    }
  }
  if (ensemble_ != nullptr) return incoming;

  std::vector<std::int64_t> sent_sizes;
  std::vector<std::int32_t> sent;
  for (const auto& values : outgoing) {
    sent_sizes.push_back(std::ssize(values));
    sent.insert(sent.end(), values.begin(), values.end());
  }
  std::vector<std::int64_t> received_sizes(outgoing.size());
  MPI_Alltoall(sent_sizes.data(), 1, MPI_INT64_T, received_sizes.data(), 1, MPI_INT64_T,
               communicators_->collectives);

  const Layout from(sent_sizes);
  const Layout to(received_sizes);
  std::vector<std::int32_t> received(static_cast<std::size_t>(to.total));
  MPI_Alltoallv(sent.data(), from.counts.data(), from.offsets.data(), MPI_INT32_T, received.data(),
                to.counts.data(), to.offsets.data(), MPI_INT32_T, communicators_->collectives);
  for (std::size_t source = 0; source < outgoing.size(); ++source) {
    const auto first = received.begin() + to.offsets[source];
    incoming.emplace_back(first, first + to.counts[source]);
  }
  return incoming;
}

}  // namespace triga
