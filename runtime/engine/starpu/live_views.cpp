#include "runtime/engine/starpu/live_views.hpp"

#include <algorithm>
#include <utility>

namespace triga::detail {

void LiveViews::count(Use use, int change) {
  Claims& claims = claims_[use.handle];
  claims.all += change;
  if (use.mode != Access::read) claims.writes += change;
  if (claims.all == 0) claims_.erase(use.handle);
}

bool LiveViews::blocks(Use use) const {
  const auto found = claims_.find(use.handle);
  return found != claims_.end() && (use.mode != Access::read || found->second.writes > 0);
}

void LiveViews::open(const void* view, Use use) {
  views_.emplace(view, use);
  count(use, 1);
}

void LiveViews::close(const void* view) {
  count(views_.extract(view).mapped(), -1);
  // The other views may still hold some of it back.
  const auto waiting = std::exchange(held_back_, {});
  for (const auto& uses : waiting) {
    for (const Use use : uses) count(use, -1);
  }
  for (const auto& uses : waiting) add(uses);
}

void LiveViews::add(std::span<const Use> uses) {
  if (std::ranges::none_of(uses, [&](Use use) { return blocks(use); })) return;
  held_back_.emplace_back(uses.begin(), uses.end());
  for (const Use use : uses) count(use, 1);
}

}  // namespace triga::detail
