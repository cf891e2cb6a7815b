#pragma once

#include <cstdint>
#include <map>

#include "runtime/ranks.hpp"

namespace triga::detail {

/// Only the owner of a shared buffer knows whether it has written it through a `HostView`. So each time that
/// a task would read a copy again, the owner tells the task's rank whether that copy is still current.
class CopyStatus {
 public:
  explicit CopyStatus(const Ranks& ranks) : ranks_(ranks) {}

  void tell(int runner, bool is_current);
  /// Waits until the owner has submitted the same task.
  [[nodiscard]] bool is_current(int owner) const;

 private:
  const Ranks& ranks_;
  /// By rank.
  std::map<int, std::int64_t> told_;
};

}  // namespace triga::detail
