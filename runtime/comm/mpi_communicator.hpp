#pragma once

#include <mpi.h>
#include <memory>
#include "runtime/comm/rank_communicator.hpp"
#include "runtime/comm/watchdog.hpp"
#include "runtime/ranks.hpp"

namespace triga::detail {

/// Starts MPI under a launcher, and joins it if the program has started it. Otherwise this process is alone.
std::unique_ptr<RankCommunicator> open_communicator();
/// That of the processes in `world`.
std::unique_ptr<RankCommunicator> join_communicator(MPI_Comm world);

/// Holds private copies of the ranks' communicator, so that no message of ours meets one of the program's.
class MpiCommunicator final : public RankCommunicator {
 public:
  explicit MpiCommunicator(MPI_Comm world);
  ~MpiCommunicator() override;
  MpiCommunicator(const MpiCommunicator&) = delete;
  MpiCommunicator& operator=(const MpiCommunicator&) = delete;

  /// Only for several ranks that are not simulated.
  static MpiCommunicator& of(const Ranks& ranks) {
    return dynamic_cast<MpiCommunicator&>(ranks.communicator());
  }

  [[nodiscard]] MPI_Comm collectives() const { return collectives_; }
  /// StarPU's polling thread uses this one.
  [[nodiscard]] const MPI_Comm& tasks() const { return tasks_; }
  [[nodiscard]] CallLog& calls() { return watchdog_.calls(); }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int count() const override { return count_; }
  [[nodiscard]] bool is_simulated() const override { return false; }
  [[nodiscard]] int ranks_on_this_node() const override;

  Announcement announce(const Announcement& mine, std::int64_t call,
                        const std::function<void()>& give_up) override;
  std::vector<std::string> trade(std::span<const Parcel> outgoing, std::span<const int> sources) override;
  std::string broadcast(std::string text, int from) override;
  void gather(const void* mine, void* all, std::size_t element_size, std::span<const std::int64_t> sizes,
              bool everywhere) override;
  Lists exchange(const Lists& outgoing) override;
  void barrier() override { MPI_Barrier(collectives_); }

  [[nodiscard]] bool has_heard_of_failure() const override { return watchdog_.has_heard_of_failure(); }
  void settle_failure(std::int64_t call) override { watchdog_.settle_failure(call); }
  bool is_asked_to_stop(std::int64_t call, bool asks) override;
  [[nodiscard]] std::string error_suffix() const override;
  [[noreturn]] void end_job(int status, const std::string& message) override {
    watchdog_.end_job(status, message);
  }

 private:
  Watchdog watchdog_;
  MPI_Comm collectives_ = MPI_COMM_NULL;
  MPI_Comm tasks_ = MPI_COMM_NULL;
  int rank_ = 0;
  int count_ = 1;
};

}  // namespace triga::detail
