#include "runtime/machine/page_migration.hpp"

#include <linux/mempolicy.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

namespace triga::detail {
namespace {

/// Moves each page to its target, or only asks if there are none. Returns each one's node, or a negative
/// error. hwloc would bind the range instead, which outlasts the buffer and splits the heap's mappings.
std::vector<int> move_pages(const std::vector<void*>& pages, const int* targets) {
  std::vector<int> nodes(pages.size(), -1);
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-vararg)
  syscall(SYS_move_pages, 0, pages.size(), pages.data(), targets, nodes.data(), MPOL_MF_MOVE);
  return nodes;
}

}  // namespace

bool PageMigration::is_due(const void* domain, const void* home) {
  // Moving a page costs about as much as reading it a few times from afar.
  constexpr int uses_before_moving = 4;
  if (home != nullptr) return domain == home && std::exchange(moved_to_, home) != home;
  if (moved_to_ != nullptr) return false;
  uses_in_a_row_ = std::exchange(last_user_, domain) == domain ? uses_in_a_row_ + 1 : 1;
  if (uses_in_a_row_ == uses_before_moving) moved_to_ = domain;
  return moved_to_ != nullptr;
}

PageCounts fetch_pages(void* address, std::size_t bytes) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  unsigned node = 0;
  if (getcpu(nullptr, &node) != 0 || std::align(page, page, address, bytes) == nullptr) return {};
  const auto here = static_cast<int>(node);
  std::vector<void*> pages(bytes / page);
  for (std::size_t index = 0; index < pages.size(); ++index)
    pages[index] = static_cast<std::byte*>(address) + index * page;

  // Asking is cheap, but a request to move interrupts every core even if nothing moves.
  const std::vector<int> nodes = move_pages(pages, nullptr);
  std::vector<void*> remote;
  for (std::size_t index = 0; index < pages.size(); ++index) {
    if (nodes[index] >= 0 && nodes[index] != here) remote.push_back(pages[index]);
  }
  const std::int64_t moved =
      remote.empty() ? 0
                     : std::ranges::count(move_pages(remote, std::vector(remote.size(), here).data()), here);
  return {std::ranges::count(nodes, here) + moved, std::ssize(remote) - moved};
}

}  // namespace triga::detail
