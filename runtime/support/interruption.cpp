#include "runtime/interruption.hpp"

#include <atomic>

#include "runtime/error.hpp"

namespace triga {
namespace {

struct Stop {
  std::atomic<bool> is_requested = false;
  std::atomic<bool> is_halted = false;
  std::atomic<int> deferrals = 0;
  std::atomic<int> halts_withdrawn = 0;
};

// A signal handler can reach nothing but a global.
// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables)
constinit Stop stop;

}  // namespace

void request_stop() noexcept {
  stop.is_requested = true;
}

bool is_stop_requested() noexcept {
  return stop.is_requested;
}

void withdraw_stop_request() noexcept {
  if (stop.is_halted) ++stop.halts_withdrawn;
  stop.is_requested = false;
  stop.is_halted = false;
}

void throw_if_stopped() {
  if (detail::is_halted()) throw Interrupted(detail::interruption_message);
}

StopDeferral::StopDeferral() noexcept {
  ++stop.deferrals;
}

StopDeferral::~StopDeferral() {
  --stop.deferrals;
}

bool is_stop_deferred() noexcept {
  return stop.deferrals > 0 && !stop.is_halted;
}

namespace detail {

bool is_halted() noexcept {
  if (!stop.is_requested) return false;
  if (stop.deferrals == 0) stop.is_halted = true;
  return stop.is_halted;
}

bool has_halted() noexcept {
  return stop.is_halted;
}

void halt() noexcept {
  stop.is_requested = true;
  stop.is_halted = true;
}

int halts_withdrawn() noexcept {
  return stop.halts_withdrawn;
}

}  // namespace detail
}  // namespace triga
