#include "runtime/comm/call_log.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace triga::detail {
namespace {

constexpr std::string_view collective_line = "\n";
constexpr std::string_view end_line = ".\n";
constexpr std::string_view failure_line = "!\n";

std::string_view line_at(std::string_view text, std::size_t start) {
  return text.substr(start, text.find('\n', start) + 1 - start);
}

std::string action_of(std::string_view line) {
  if (line == collective_line) return "waited for the others";
  if (line == end_line) return "ended";
  return fmt::format("submitted {}", line.substr(0, line.rfind(' ')));
}

}  // namespace

void CallLog::add(std::string_view line) {
  if (is_closed_) return;
  unsent_ += line;
  if (!has_met_failure_) own_ += line;
  is_closed_ = line == end_line || line == failure_line;
}

void CallLog::add_task(std::string_view kernel, std::uint64_t buffers) {
  const std::string line = fmt::format("{} {:x}\n", kernel, buffers);
  const std::scoped_lock lock(mutex_);
  add(line);
}

void CallLog::add_collective(std::int64_t number) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(last_collective_, number) != number) add(collective_line);
}

void CallLog::add_end() {
  const std::scoped_lock lock(mutex_);
  add(end_line);
}

void CallLog::add_failure() {
  const std::scoped_lock lock(mutex_);
  add(failure_line);
}

std::string CallLog::take_unsent() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(unsent_, {});
}

void CallLog::add_others(std::string_view lines) {
  const std::scoped_lock lock(mutex_);
  if (!has_met_failure_) others_ += lines;
}

std::optional<std::string> CallLog::mismatch(int other, int rank) {
  const std::scoped_lock lock(mutex_);
  if (has_met_failure_) return std::nullopt;
  const auto same = static_cast<std::size_t>(std::ranges::mismatch(own_, others_).in1 - own_.begin());
  if (same == std::min(own_.size(), others_.size())) {
    // Both hold whole lines, so this ends on one.
    own_.erase(0, same);
    others_.erase(0, same);
    return std::nullopt;
  }
  const std::size_t start = std::string_view(own_).substr(0, same).rfind('\n') + 1;
  std::pair first{rank, line_at(own_, start)};
  std::pair second{other, line_at(others_, start)};
  has_met_failure_ = first.second == failure_line || second.second == failure_line;
  if (has_met_failure_) return std::nullopt;
  if (other < rank) std::swap(first, second);
  const std::string one = action_of(first.second);
  const std::string another = action_of(second.second);
  return fmt::format(
      "rank {} {} where rank {} {}{}; every rank must make the same collective calls, and submit every task "
      "on shared buffers, in the same order",
      first.first, one, second.first, another, one == another ? " on other buffers" : "");
}

}  // namespace triga::detail
