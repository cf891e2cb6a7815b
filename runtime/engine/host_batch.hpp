#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <utility>
#include <vector>

#include "runtime/host_task.hpp"

namespace triga {

/// Host tasks that are waited for together, while the other tasks go on.
class HostBatch {
 public:
  /// Returns when the tasks that `submit` adds have ended, and throws what the first of them to be submitted
  /// threw. It is not collective. As with a `HostView`, what they leave after a failure on several ranks is
  /// undefined until the next collective call throws.
  static void run(Runtime& runtime, const std::function<void(HostBatch&)>& submit);

  /// As `submit_on_host`.
  template <class Work, class... Ts, Access... Modes>
  void submit(Work work, Use<Ts, Modes>... uses) {
    submit_with({Operand(uses)...}, [work = std::move(work)](const Launch& launch) {
      [&]<std::size_t... Index>(std::index_sequence<Index...>) {
        work(detail::elements_of<Ts, Modes>(launch.arguments[Index])...);
      }(std::index_sequence_for<Ts...>{});
    });
  }

  /// For buffers that are known only at run time.
  void submit_with(std::vector<Operand> operands, detail::HostWork work);

 private:
  explicit HostBatch(Runtime& runtime) : runtime_(runtime), token_(make_token(runtime)) {}

  void keep_failure(std::int64_t task);

  Runtime& runtime_;
  /// Every task reads it.
  Token token_;
  std::int64_t submitted_ = 0;
  std::mutex mutex_;
  std::exception_ptr failure_;
  std::int64_t failed_task_ = 0;
};

}  // namespace triga
