#include "runtime/interruption.hpp"

#include <atomic>

namespace triga {
namespace {

// A signal handler can reach nothing but a global.
// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables)
constinit std::atomic<bool> stop_requested = false;

}  // namespace

void request_stop() noexcept {
  stop_requested = true;
}

bool is_stop_requested() noexcept {
  return stop_requested;
}

void withdraw_stop_request() noexcept {
  stop_requested = false;
}

}  // namespace triga
