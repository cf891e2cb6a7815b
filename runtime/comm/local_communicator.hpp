#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>
#include "runtime/comm/rank_communicator.hpp"

namespace triga::detail {

/// Ranks that are threads of this process. Only the one that holds the lock runs, so they may use libraries
/// that are not made for threads.
class LocalGroup {
 public:
  using Parts = std::vector<std::string>;

  explicit LocalGroup(int count) : count_(count), mailboxes_(static_cast<std::size_t>(count)) {}

  [[nodiscard]] int count() const { return count_; }
  void lock() { turn_.lock(); }
  void unlock() { turn_.unlock(); }

  /// Lets the others run until each has given its bytes.
  std::shared_ptr<const Parts> share(int rank, std::string bytes);
  void send(int source, int target, std::string_view bytes);
  /// Lets the others run until `source` has sent something.
  std::string receive(int source, int target);

 private:
  struct Mailbox {
    std::multimap<int, std::string> by_source;
    std::condition_variable_any filled;
  };

  int count_;
  std::vector<Mailbox> mailboxes_;
  int arrived_ = 0;
  std::shared_ptr<Parts> filling_;
  std::mutex turn_;
  std::condition_variable_any complete_;
};

/// For ranks without MPI: a process that runs alone, or a simulated rank, which has a node to itself.
class LocalCommunicator final : public RankCommunicator {
 public:
  /// The only rank. `Ranks` passes no collective call on for it.
  LocalCommunicator() = default;
  LocalCommunicator(LocalGroup& group, int rank) : group_(&group), rank_(rank) {}

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int count() const override { return is_simulated() ? group_->count() : 1; }
  [[nodiscard]] bool is_simulated() const override { return group_ != nullptr; }
  [[nodiscard]] int ranks_on_this_node() const override { return 1; }
  /// How many values of other ranks the collective calls have handed this one, after their announcements.
  [[nodiscard]] std::int64_t parts_received() const { return parts_received_; }

  Announcement announce(const Announcement& mine, std::int64_t call,
                        const std::function<void()>& give_up) override;
  std::vector<std::string> trade(std::span<const Parcel> outgoing, std::span<const int> sources) override;
  std::string broadcast(std::string text, int from) override;
  void gather(const void* mine, void* all, std::size_t element_size, std::span<const std::int64_t> sizes,
              bool everywhere) override;
  Lists exchange(const Lists& outgoing) override;
  /// Every collective call here waits without a limit.
  void barrier() override {}

  [[nodiscard]] bool has_heard_of_failure() const override { return false; }
  void settle_failure(std::int64_t /*call*/) override {}
  bool is_asked_to_stop(std::int64_t /*call*/, bool asks) override { return asks; }
  [[nodiscard]] std::string error_suffix() const override { return ""; }
  [[noreturn]] void end_job(int status, const std::string& message) override;

 private:
  LocalGroup* group_ = nullptr;
  int rank_ = 0;
  std::int64_t parts_received_ = 0;
};

}  // namespace triga::detail
