#pragma once

#include <chrono>

namespace triga {

/// Wall time since construction.
class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(Clock::now() - start_).count();
  }
  /// In seconds, on the clock that all processes of this machine share.
  [[nodiscard]] double started_at() const {
    return std::chrono::duration<double>(start_.time_since_epoch()).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace triga
