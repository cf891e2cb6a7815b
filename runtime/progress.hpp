#pragma once

#include <string>

#include "runtime/support/stopwatch.hpp"

namespace triga {

/// A bar with the time left, on stderr. It appears once the work has taken a moment, and is erased at the
/// end.
class Progress {
 public:
  Progress(std::string label, bool visible) : label_(std::move(label)), visible_(visible) {}
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  /// `fraction` is the share of the work that is done. Cheap enough to call on every step.
  void update(double fraction);

 private:
  std::string label_;
  bool visible_;
  bool drawn_ = false;
  Stopwatch elapsed_;
  double next_drawing_ = 0.25;
};

}  // namespace triga
