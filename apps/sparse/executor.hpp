#pragma once

#include <functional>
#include <span>
#include <vector>

#include "runtime/engine/core_task.hpp"
#include "runtime/rehearsal.hpp"

namespace triga::sparse {

/// Who does the work: the workers of all ranks or, without a runtime, the calling thread. With a runtime,
/// `run` and `all_gather` are collective.
class Executor {
 public:
  struct Job {
    int rank = 0;
    double flops = 0;
    std::function<void()> work;
  };

  explicit Executor(Runtime* runtime = nullptr) : runtime_(runtime) {}

  [[nodiscard]] Runtime* runtime() const { return runtime_; }
  [[nodiscard]] int rank() const { return runtime_ != nullptr ? runtime_->ranks().rank() : 0; }
  [[nodiscard]] int ranks() const { return runtime_ != nullptr ? runtime_->ranks().count() : 1; }

  [[nodiscard]] bool rehearses() const { return runtime_ != nullptr && is_rehearsal(*runtime_); }
  /// Collective. The cores of all ranks.
  [[nodiscard]] int count_cores() const;

  /// Runs each job as a task on its rank, the costliest first, and waits for them.
  void run(const Codelet& kind, std::vector<Job> jobs) const;

  /// Every rank's values, joined in rank order.
  template <class T>
  [[nodiscard]] std::vector<T> all_gather(std::vector<T> mine) const {
    if (ranks() == 1) return mine;
    return runtime_->ranks().all_gather(std::span<const T>(mine));
  }

  /// Gives every rank each list, of which only its owner has the content.
  template <class T>
  void share(std::span<std::vector<T>* const> lists, std::span<const int> owners) const {
    if (ranks() == 1) return;
    std::vector<T> mine;
    std::vector<std::size_t> my_sizes;
    for (std::size_t index = 0; index < lists.size(); ++index) {
      if (owners[index] != rank()) continue;
      mine.insert(mine.end(), lists[index]->begin(), lists[index]->end());
      my_sizes.push_back(lists[index]->size());
    }
    const auto sizes = all_gather(std::move(my_sizes));
    const auto all = all_gather(std::move(mine));
    auto size = sizes.begin();
    auto next = all.begin();
    for (int owner = 0; owner < ranks(); ++owner) {
      for (std::size_t index = 0; index < lists.size(); ++index) {
        if (owners[index] != owner) continue;
        lists[index]->assign(next, next + *size);
        next += *size++;
      }
    }
  }

 private:
  Runtime* runtime_;
};

}  // namespace triga::sparse
