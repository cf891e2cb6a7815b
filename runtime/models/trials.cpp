#include "runtime/models/trials.hpp"

#include <algorithm>

namespace triga::detail {
namespace {

constexpr double share_of_run = 0.015;
/// The first trial of each kind is made however short the run, if it takes no longer than this.
constexpr double brief_seconds = 5e-3;
/// Of moving a task's data and loading its kernel.
constexpr double extra_seconds = 2e-3;

}  // namespace

std::optional<DeviceKind> Trials::choose(const ByKind<double>& seconds, ByKind<int>& wanted,
                                         std::size_t workers) {
  const double best = std::ranges::min(seconds);
  allowance_seconds_ += share_of_run * best / static_cast<double>(workers);
  for (std::size_t attempt = 0; attempt < device_kinds.size(); ++attempt) {
    const std::size_t kind = turn_++ % device_kinds.size();
    const double delay = seconds.at(kind) > best ? seconds.at(kind) - best + extra_seconds : 0;
    const bool is_free = !has_been_tried_.at(kind) && delay <= brief_seconds;
    if (wanted.at(kind) <= 0 || !(is_free || delay <= allowance_seconds_)) continue;
    allowance_seconds_ -= is_free ? 0 : delay;
    has_been_tried_.at(kind) = true;
    --wanted.at(kind);
    return device_kinds.at(kind);
  }
  return std::nullopt;
}

}  // namespace triga::detail
