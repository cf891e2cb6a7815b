#pragma once

namespace triga {

/// Asks the run in this process to stop soon: the solver saves a checkpoint if it keeps them, and throws
/// `Interrupted` on every rank. A signal handler or any thread may call this.
void request_stop() noexcept;

[[nodiscard]] bool is_stop_requested() noexcept;

/// Lets the next run go on.
void withdraw_stop_request() noexcept;

}  // namespace triga
