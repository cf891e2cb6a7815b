#pragma once

#include <cstdint>

/// For a solver whose ranks work for long without a collective call, and must still answer a stop request.
namespace triga {

class Ranks;
class Runtime;

/// Returns once at most `tasks` of this rank's tasks are unfinished.
void wait_for_backlog(Runtime& runtime, int tasks);

/// Passes a stop request on from one rank to all, within a fraction of a second. Every rank makes it after
/// the same collective call.
class JointStop {
 public:
  explicit JointStop(const Ranks& ranks);

  /// Any thread may ask. A request is passed on only by asking.
  [[nodiscard]] bool is_requested() const;

 private:
  const Ranks& ranks_;
  std::int64_t call_;
};

}  // namespace triga
