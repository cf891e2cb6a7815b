#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

namespace triga::detail {

/// What every rank must do in the same order: collective calls, and the tasks that involve several ranks.
/// Ranks that differ in them would wait for one another for ever, so the watchdog of each compares its log
/// with that of the rank before. Any thread may call these.
class CallLog {
 public:
  /// `buffers` is a checksum of the task's shared buffers.
  void add_task(std::string_view kernel, std::uint64_t buffers);
  /// This rank submits nothing more before the collective call with this number.
  void add_collective(std::int64_t number);
  void add_end();
  /// After a failure the ranks may differ, and the failure is what they report.
  void add_failure();

  /// The lines since the last call, for the next rank.
  std::string take_unsent();
  /// Takes those of the rank before.
  void add_others(std::string_view lines);
  /// A message if the two logs differ so far.
  std::optional<std::string> mismatch(int other, int rank);

 private:
  void add(std::string_view line);

  std::mutex mutex_;
  std::string unsent_;
  /// What has not been compared yet.
  std::string own_;
  std::string others_;
  std::int64_t last_collective_ = 0;
  bool is_closed_ = false;
  bool has_met_failure_ = false;
};

}  // namespace triga::detail
