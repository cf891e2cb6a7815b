#include "runtime/comm/watchdog.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cstdlib>

#include "runtime/error.hpp"
#include "runtime/io/unfinished_file.hpp"
#include "runtime/support/environment.hpp"
#include "runtime/support/log.hpp"

namespace triga::detail {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr double usual_timeout = 30;
constexpr double longest_tick = 0.25;
/// How long a rank that is about to end listens for others that are.
constexpr double election_seconds = 2 * longest_tick;

constexpr int notice_tag = 0;
constexpr int calls_tag = 1;

/// Negative if the setting is no number of seconds.
double read_timeout() {
  const std::string text = variable("TRIGA_RANK_TIMEOUT").value_or("");
  double seconds = usual_timeout;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), seconds);
  const bool is_number = failure == std::errc{} && end == text.data() + text.size();
  return text.empty() || (is_number && (seconds == 0 || seconds >= 1)) ? seconds : -1;
}

std::vector<std::string> gather_hosts(MPI_Comm world, int count) {
  using Name = std::array<char, 128>;
  Name mine{};
  gethostname(mine.data(), mine.size() - 1);
  std::vector<Name> names(count);
  MPI_Allgather(mine.data(), sizeof mine, MPI_CHAR, names.data(), sizeof mine, MPI_CHAR, world);
  std::vector<std::string> hosts(count);
  std::ranges::transform(names, hosts.begin(), [](const Name& name) { return name.data(); });
  return hosts;
}

bool is_done(MPI_Request& request) {
  int done = 0;
  MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  return done != 0;
}

}  // namespace

Watchdog::Watchdog(MPI_Comm world) : timeout_(read_timeout()) {
  MPI_Bcast(&timeout_, 1, MPI_DOUBLE, 0, world);
  if (timeout_ < 0) throw InputError("TRIGA_RANK_TIMEOUT must be at least 1 second, or 0 for no limit");
  tick_ = timeout_ > 0 ? std::min(longest_tick, timeout_ / 20) : longest_tick;
  MPI_Comm_dup(world, &communicator_);
  MPI_Comm_rank(communicator_, &rank_);
  MPI_Comm_size(communicator_, &count_);
  hosts_ = gather_hosts(communicator_, count_);
  thread_ = std::thread([this] { watch(); });
  // MPI_Finalize deletes this attribute first, so the thread also ends in a program that calls `exit`.
  const auto finalize = [](MPI_Comm, int, void* self, void*) {
    static_cast<Watchdog*>(self)->close();
    return MPI_SUCCESS;
  };
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, finalize, &finalizer_, nullptr);
  MPI_Comm_set_attr(MPI_COMM_SELF, finalizer_, this);
}

Watchdog::~Watchdog() {
  if (!thread_.joinable()) return;
  // Not inside the callback, where MPI may hold a lock that the thread needs.
  close();
  MPI_Comm_delete_attr(MPI_COMM_SELF, finalizer_);
  MPI_Comm_free_keyval(&finalizer_);
  MPI_Comm_free(&communicator_);
}

void Watchdog::close() {
  if (!thread_.joinable()) return;
  calls_.add_end();
  {
    const std::scoped_lock lock(mutex_);
    closing_.emplace();
  }
  wake_.notify_one();
  thread_.join();
}

void Watchdog::report_failure(std::int64_t call) {
  if (failed_call_.exchange(call) != call) post({Kind::failure, call});
}

void Watchdog::ask_to_stop(std::int64_t call) {
  if (stop_after_call_.exchange(call) != call) post({Kind::stop, call});
}

void Watchdog::post(Notice notice) {
  const std::scoped_lock lock(mutex_);
  for_all_.push_back(notice);
  wake_.notify_one();
}

void Watchdog::end_job(int status, std::string message) {
  {
    const std::scoped_lock lock(mutex_);
    if (!verdict_) verdict_ = {status, std::move(message)};
  }
  wake_.notify_one();
  while (true) pause();
}

void Watchdog::send(Notice notice, int rank) {
  Parcel& parcel = under_way_.emplace_back(Parcel{notice});
  // Synchronous, so that none is left over for a later communicator to find.
  // NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): `receive` completes the request.
  MPI_Issend(&parcel.notice, sizeof notice, MPI_BYTE, rank, notice_tag, communicator_, &parcel.request);
}

void Watchdog::send_calls() {
  std::string lines = calls_.take_unsent();
  if (lines.empty()) return;
  Parcel& parcel = under_way_.emplace_back(Parcel{{Kind::calls}, std::move(lines)});
  // NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): `receive` completes the request.
  MPI_Issend(parcel.calls.data(), static_cast<int>(parcel.calls.size()), MPI_CHAR, (rank_ + 1) % count_,
             calls_tag, communicator_, &parcel.request);
}

void Watchdog::receive_calls(const MPI_Status& from) {
  int length = 0;
  MPI_Get_count(&from, MPI_CHAR, &length);
  std::string lines(static_cast<std::size_t>(length), ' ');
  MPI_Recv(lines.data(), length, MPI_CHAR, from.MPI_SOURCE, calls_tag, communicator_, MPI_STATUS_IGNORE);
  calls_.add_others(lines);
}

void Watchdog::receive() {
  // A probe that finds nothing may still have moved a connection on.
  for (int misses = 0; misses < 3;) {
    int found = 0;
    MPI_Status from;
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, communicator_, &found, &from);
    if (found == 0) {
      ++misses;
      continue;
    }
    if (from.MPI_TAG == calls_tag) {
      receive_calls(from);
      continue;
    }
    Notice notice;
    MPI_Recv(&notice, sizeof notice, MPI_BYTE, from.MPI_SOURCE, notice_tag, communicator_, MPI_STATUS_IGNORE);
    if (notice.kind == Kind::beat) silence_ = 0;
    if (notice.kind == Kind::failure && notice.value > failed_call_) failed_call_ = notice.value;
    if (notice.kind == Kind::stop && notice.value > stop_after_call_) stop_after_call_ = notice.value;
    if (notice.kind == Kind::claim || notice.kind == Kind::end) {
      speaker_ = std::min(speaker_.value_or(count_), notice.kind == Kind::end ? -1 : from.MPI_SOURCE);
      exit_status_ = static_cast<int>(notice.value);
    }
  }
  for (auto parcel = under_way_.begin(); parcel != under_way_.end();)
    parcel = is_done(parcel->request) ? under_way_.erase(parcel) : std::next(parcel);
}

bool Watchdog::goes_on() {
  // After the first barrier nothing more is sent, and after the second everything has arrived.
  if (!is_done(barrier_) || (barriers_ == 1 && !under_way_.empty())) return true;
  if (barriers_ == 2) return false;
  ++barriers_;
  MPI_Ibarrier(communicator_, &barrier_);
  return true;
}

void Watchdog::watch() {
  const int before = (rank_ + count_ - 1) % count_;
  for (Stopwatch since_look, since_beat;;) {
    // A suspended job has not looked for a while, and must not take that for silence.
    silence_ += std::min(std::exchange(since_look, {}).seconds(), 2 * tick_);
    receive();
    if (speaker_) end({});
    if (const auto mismatch = calls_.mismatch(before, rank_); mismatch && !has_heard_of_failure())
      end({.message = *mismatch});
    if (timeout_ > 0 && silence_ > timeout_) {
      end({.message = fmt::format("rank {} on {} has not been heard for {:g} s: its host or the network is "
                                  "down (TRIGA_RANK_TIMEOUT sets this limit)",
                                  before, host_of(before), timeout_),
           .is_network_sound = false});
    }
    const bool may_beat = barriers_ == 0 || (barriers_ == 1 && barrier_ != MPI_REQUEST_NULL);
    const auto is_beat = [](const Parcel& parcel) { return parcel.notice.kind == Kind::beat; };
    if (timeout_ > 0 && may_beat && since_beat.seconds() >= tick_ &&
        std::ranges::none_of(under_way_, is_beat)) {
      send({}, (rank_ + 1) % count_);
      since_beat = {};
    }

    std::unique_lock lock(mutex_);
    if (verdict_) end(*verdict_);
    for (const Notice& notice : std::exchange(for_all_, {})) {
      for (int other = 1; other < count_; ++other) send(notice, (rank_ + other) % count_);
    }
    if (barriers_ == 0) send_calls();
    if (closing_ && !goes_on()) return;
    wake_.wait_for(lock, Seconds(closing_ ? std::clamp(closing_->seconds() / 16, 1e-4, 0.01) : tick_));
  }
}

void Watchdog::listen_for(double seconds) {
  for (const Stopwatch watch; watch.seconds() < seconds; std::this_thread::sleep_for(Seconds(0.01)))
    receive();
}

void Watchdog::end(const Verdict& verdict) {
  if (!speaker_) {
    speaker_ = rank_;
    // A send to a host that cannot be reached may make MPI end this process before it has said why.
    for (int other = 0; other < count_; ++other) {
      if (other != rank_ && (verdict.is_network_sound || host_of(other) == host_of(rank_)))
        send({Kind::claim, verdict.status}, other);
    }
    listen_for(election_seconds);
  }
  if (speaker_ == rank_) log::write(log::Level::error, verdict.message);
  remove_unfinished_files();
  if (speaker_ != rank_) {
    // The launcher ends the job with the first rank that exits, and the speaker must have had its turn.
    listen_for(4 * election_seconds);
    std::_Exit(exit_status_);
  }
  // MPI_Abort waits for the launcher, which may be out of reach.
  std::thread([status = verdict.status] {
    std::this_thread::sleep_for(Seconds(4 * election_seconds));
    std::_Exit(status);
  }).detach();
  if (!verdict.is_network_sound) {
    for (int other = 1; other < count_; ++other) send({Kind::end, verdict.status}, (rank_ + other) % count_);
    listen_for(election_seconds);
  }
  MPI_Abort(communicator_, verdict.status);
  std::_Exit(verdict.status);
}

}  // namespace triga::detail
