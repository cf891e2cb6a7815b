#pragma once

#include <thread>

namespace triga::detail {

/// Whether MPI should be started: a launcher has started this process among others, and MPI can talk to it.
/// Throws `InputError` if it cannot.
bool is_rank_of_launcher();

/// Keep the result while MPI starts, which waits for ever for a task that never starts it. This ends the
/// process if a task on its node has ended, and warns if the wait is merely long.
[[nodiscard]] std::jthread watch_for_absent_tasks();

/// Throws `InputError` if MPI has found fewer processes than the launcher has started. Each would otherwise
/// do the whole run, and write the same files.
void require_whole_job(int found);

/// Which process speaks for the job if there are no `Ranks`.
bool is_first_of_launcher();

}  // namespace triga::detail
