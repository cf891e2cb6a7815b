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

/// A failure as one number, of which the greatest is that of the failure to report. 0 is none.
struct Claim {
  static constexpr std::int64_t statuses = 256;
  static constexpr std::int64_t rank_limit = std::int64_t{1} << 32;

  /// A stopped rank sends unfinished data, which may make the others fail too. Otherwise the first rank wins.
  static std::int64_t of(int rank, int status) {
    return ((status == interrupted_status ? 2 : 1) * rank_limit - 1 - rank) * statuses + status;
  }
  static int rank_in(std::int64_t claim) {
    return static_cast<int>(rank_limit - 1 - claim / statuses % rank_limit);
  }
  static int status_in(std::int64_t claim) { return static_cast<int>(claim % statuses); }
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

  /// The all-reduce that begins every collective call. Returns the least and the greatest of the ranks'
  /// values, unless one has failed.
  std::pair<std::int64_t, std::int64_t> begin_call(Ranks& ranks, std::int64_t value);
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

std::pair<std::int64_t, std::int64_t> Ranks::Failure::begin_call(Ranks& ranks, std::int64_t value) {
  const auto failure = get();
  if (failure && (ranks.count_ == 1 || shared)) std::rethrow_exception(failure);
  if (ranks.count_ == 1) return {value, value};

  detail::RankCommunicator& communicator = *ranks.communicator_;
  Verdict verdict = failure ? describe(failure) : Verdict{};
  std::function<void()> give_up;
  if (failure) give_up = [&] { ranks.abort(); };
  const auto [claim, greatest, negated_least] =
      communicator.announce({failure ? Claim::of(ranks.rank_, verdict.exit_status) : 0, value, -value},
                            ++ranks.collective_calls_, give_up);
  if (claim == 0) return {-negated_least, greatest};
  const int status = Claim::status_in(claim);
  if (status != interrupted_status) verdict.message += communicator.error_suffix();
  verdict.message = communicator.broadcast(verdict.message, Claim::rank_in(claim));

  const std::scoped_lock lock(mutex);
  if (status == interrupted_status) {
    keep(std::make_exception_ptr(Interrupted(verdict.message)));
  } else {
    keep(status == 2 ? std::make_exception_ptr(InputError(verdict.message))
                     : std::make_exception_ptr(Error(verdict.message)));
  }
  shared = true;
  communicator.settle_failure(ranks.collective_calls_);
  std::rethrow_exception(first);
}

std::vector<std::int64_t> Ranks::announce(std::int64_t size) {
  const auto [least, greatest] = failure_->begin_call(*this, size);
  // So that a mere check does nothing for each rank.
  if (greatest == 0) return {};
  std::vector<std::int64_t> sizes(static_cast<std::size_t>(count_), size);
  if (least < greatest)
    communicator_->gather(&size, sizes.data(), sizeof size, std::vector<std::int64_t>(sizes.size(), 1), true);
  return sizes;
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
  return failure_->begin_call(*this, mine ? 1 : 0).second > 0;
}

std::vector<std::vector<std::int32_t>> Ranks::exchange(
    const std::vector<std::vector<std::int32_t>>& outgoing) {
  check();
  if (count_ == 1) return outgoing;
  return communicator_->exchange(outgoing);
}

}  // namespace triga
