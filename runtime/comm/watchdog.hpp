#pragma once

#include <mpi.h>

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <list>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "runtime/comm/call_log.hpp"
#include "runtime/support/stopwatch.hpp"

namespace triga::detail {

/// A thread on each rank for what cannot wait for a collective call. MPI waits for ever on a host that has
/// gone silent, so each rank sends the next one a beat, and ends the job if those of the one before stop.
/// It also ends a job whose ranks make different calls.
class Watchdog {
 public:
  /// Collective. `TRIGA_RANK_TIMEOUT` on rank 0 gives the seconds of silence that end the job.
  explicit Watchdog(MPI_Comm world);
  /// Collective.
  ~Watchdog();
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;

  [[nodiscard]] const std::string& host_of(int rank) const { return hosts_.at(rank); }
  [[nodiscard]] CallLog& calls() { return calls_; }

  /// Tells every rank that this one has failed, and waits for them in collective call number `call`.
  void report_failure(std::int64_t call);
  /// That call has told this rank the rest.
  void settle_failure(std::int64_t call) { settled_call_ = call; }
  [[nodiscard]] bool has_heard_of_failure() const { return failed_call_ > settled_call_; }

  /// Asks every rank to stop the work that follows collective call number `call`.
  void ask_to_stop(std::int64_t call);
  [[nodiscard]] bool is_asked_to_stop(std::int64_t call) const { return stop_after_call_ == call; }

  /// Ends every rank. If several call this, only the first of them prints its message.
  [[noreturn]] void end_job(int status, std::string message);

 private:
  enum class Kind : std::uint8_t { beat, failure, stop, claim, end, calls };
  struct Notice {
    Kind kind = Kind::beat;
    std::int64_t value = 0;
  };
  struct Parcel {
    Notice notice;
    /// What is sent in place of a notice of that kind.
    std::string calls;
    MPI_Request request = MPI_REQUEST_NULL;
  };
  struct Verdict {
    int status = 1;
    std::string message;
    bool is_network_sound = true;
  };

  void watch();
  /// Returns false once every rank is closing and no notice is under way.
  bool goes_on();
  void receive();
  void send(Notice notice, int rank);
  void send_calls();
  void receive_calls(const MPI_Status& from);
  void post(Notice notice);
  [[noreturn]] void end(const Verdict& verdict);
  void listen_for(double seconds);
  void close();

  MPI_Comm communicator_ = MPI_COMM_NULL;
  int rank_ = 0;
  int count_ = 1;
  std::vector<std::string> hosts_;
  double timeout_ = 0;
  double tick_ = 0;
  int finalizer_ = MPI_KEYVAL_INVALID;
  std::atomic<std::int64_t> failed_call_ = 0;
  std::atomic<std::int64_t> settled_call_ = 0;
  std::atomic<std::int64_t> stop_after_call_ = -1;
  CallLog calls_;

  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<Notice> for_all_;
  std::optional<Verdict> verdict_;
  std::optional<Stopwatch> closing_;

  // Only the thread uses these.
  std::list<Parcel> under_way_;
  double silence_ = 0;
  /// The first rank that has a last message to print.
  std::optional<int> speaker_;
  int exit_status_ = 1;
  int barriers_ = 0;
  MPI_Request barrier_ = MPI_REQUEST_NULL;

  std::thread thread_;
};

}  // namespace triga::detail
