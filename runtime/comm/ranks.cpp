#include "runtime/ranks.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <mutex>
#include <new>
#include <optional>
#include <thread>
#include <utility>

#include "runtime/comm/host_program.hpp"
#include "runtime/comm/mpi_communicator.hpp"
#include "runtime/error.hpp"
#include "runtime/interruption.hpp"

namespace triga {
namespace {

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

Ranks::Ranks() : Ranks(detail::open_communicator()) {}

Ranks::Ranks(Communicator communicator) : Ranks(detail::join_communicator(detail::checked(communicator))) {}

Ranks::Ranks(std::unique_ptr<detail::RankCommunicator> communicator)
    : rank_(communicator->rank()),
      count_(communicator->count()),
      communicator_(std::move(communicator)),
      failure_(std::make_unique<Failure>()) {}

Ranks::~Ranks() = default;

bool Ranks::is_simulated() const {
  return communicator_->is_simulated();
}

void Ranks::record_failure(std::exception_ptr failure) {
  const std::scoped_lock lock(failure_->mutex);
  failure_->forget_withdrawn();
  if (failure_->first || communicator_->has_heard_of_failure()) return;
  // What goes wrong once tasks are being skipped comes of that.
  const bool follows_from_halt = detail::has_halted() && describe(failure).exit_status != interrupted_status;
  failure_->keep(follows_from_halt ? std::make_exception_ptr(Interrupted(detail::interruption_message))
                                   : std::move(failure));
}

bool Ranks::has_failed() const {
  return failure_->recorded || detail::is_halted() || communicator_->has_heard_of_failure();
}

void Ranks::abort() const {
  const auto failure = failure_->get();
  const Verdict verdict = failure ? describe(failure) : Verdict{1, "the ranks lost step with one another"};
  // The rank that failed has the message, and ends the job itself.
  if (!failure && has_failed())
    std::this_thread::sleep_for(std::chrono::duration<double>(detail::failure_patience_seconds));
  communicator_->end_job(verdict.exit_status, verdict.message + communicator_->error_suffix());
  // The compiler does not know that of a virtual function.
  std::abort();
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
  communicator_->barrier();
  check();
}

std::vector<std::int64_t> Ranks::announce(std::int64_t size) {
  const auto failure = failure_->get();
  if (failure && (count_ == 1 || failure_->shared)) std::rethrow_exception(failure);
  if (count_ == 1) return {size};

  // A negative size is a failed rank's exit status.
  Verdict verdict = failure ? describe(failure) : Verdict{};
  std::function<void()> give_up;
  if (failure) give_up = [this] { abort(); };
  auto sizes = communicator_->announce(failure ? -verdict.exit_status : size, ++collective_calls_, give_up);
  // A stopped rank sends unfinished data, which may make the others fail too.
  auto failed = std::ranges::find(sizes, -interrupted_status);
  if (failed == sizes.end())
    failed = std::ranges::find_if(sizes, [](std::int64_t announced) { return announced < 0; });
  if (failed == sizes.end()) return sizes;
  if (*failed != -interrupted_status) verdict.message += communicator_->error_suffix();
  verdict.message = communicator_->broadcast(verdict.message, static_cast<int>(failed - sizes.begin()));

  const std::scoped_lock lock(failure_->mutex);
  if (*failed == -interrupted_status) {
    failure_->keep(std::make_exception_ptr(Interrupted(verdict.message)));
  } else {
    failure_->keep(*failed == -2 ? std::make_exception_ptr(InputError(verdict.message))
                                 : std::make_exception_ptr(Error(verdict.message)));
  }
  failure_->shared = true;
  communicator_->settle_failure(collective_calls_);
  std::rethrow_exception(failure_->first);
}

void Ranks::collect_elements(const void* mine, void* all, std::size_t element_size,
                             const std::vector<std::int64_t>& sizes, bool everywhere) {
  communicator_->gather(mine, all, element_size, sizes, everywhere);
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
  return communicator_->exchange(outgoing);
}

}  // namespace triga
