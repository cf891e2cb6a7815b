#pragma once

namespace triga {

/// Asks the run in this process to stop soon: the solver saves a checkpoint if it keeps them, and throws
/// `Interrupted` on every rank. A signal handler or any thread may call this.
///
/// It acts as a failed task does: later tasks do nothing, and the next collective call throws, or on one rank
/// the next submission. The request then stands on every rank.
void request_stop() noexcept;

[[nodiscard]] bool is_stop_requested() noexcept;

/// Lets the next run go on, with the same `Runtime` or another. Call it on every rank, and only after the
/// stopped call has thrown or returned. The buffers that it was writing hold nothing of use.
void withdraw_stop_request() noexcept;

/// For long work outside tasks. Throws `Interrupted` on this rank alone, so use it where any error may arise.
void throw_if_stopped();

/// While one lives, a request has no effect but on `is_stop_requested`. Its owner asks
/// `ranks.any(is_stop_requested())` now and then, saves its work, and throws `Interrupted` on every rank.
class StopDeferral {
 public:
  StopDeferral() noexcept;
  ~StopDeferral();
  StopDeferral(const StopDeferral&) = delete;
  StopDeferral& operator=(const StopDeferral&) = delete;
};

/// Whether a `StopDeferral` holds requests back.
[[nodiscard]] bool is_stop_deferred() noexcept;

namespace detail {

/// Whether a request has taken effect. Once true, it stays so until the request is withdrawn.
[[nodiscard]] bool is_halted() noexcept;
/// As `is_halted`, but without letting a request take effect now.
[[nodiscard]] bool has_halted() noexcept;
void halt() noexcept;
/// Counts the halts that were withdrawn. A task from before one of them must not run.
[[nodiscard]] int halts_withdrawn() noexcept;

inline constexpr const char* interruption_message = "interrupted";

}  // namespace detail
}  // namespace triga
