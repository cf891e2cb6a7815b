#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace triga::detail {

/// Stands in for MPI between ranks that are threads. Only the one that holds the lock runs, so they may use
/// libraries that are not made for threads.
class Ensemble {
 public:
  using Parts = std::vector<std::string>;

  explicit Ensemble(int count) : count_(count) {}

  [[nodiscard]] int count() const { return count_; }
  void lock() { turn_.lock(); }
  void unlock() { turn_.unlock(); }

  /// Lets the others run until each has given its bytes.
  std::shared_ptr<const Parts> share(int rank, std::string bytes) {
    if (!filling_) filling_ = std::make_shared<Parts>(count_);
    const auto parts = filling_;
    parts->at(rank) = std::move(bytes);
    if (++arrived_ == count_) {
      arrived_ = 0;
      filling_.reset();
      complete_.notify_all();
    }
    complete_.wait(turn_, [&] { return filling_ != parts; });
    return parts;
  }

 private:
  int count_;
  int arrived_ = 0;
  std::shared_ptr<Parts> filling_;
  std::mutex turn_;
  std::condition_variable_any complete_;
};

}  // namespace triga::detail
