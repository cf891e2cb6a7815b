#include "runtime/support/guest_mode.hpp"
#include <atomic>

namespace triga::detail {
namespace {

// It is a fact about the process.
// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables)
constinit std::atomic<bool> has_been_guest = false;

}  // namespace

bool is_guest() {
  return has_been_guest;
}

void become_guest() {
  has_been_guest = true;
}

}  // namespace triga::detail
