#pragma once

// A runtime with `RuntimeOptions::rehearses` writes its tasks down instead of running them. Its buffers hold
// what the host wrote, and zeros elsewhere. See docs/prediction.md.

#include <cstdint>
#include <functional>
#include <memory>

#include "runtime/dry_run/task_graph.hpp"
#include "runtime/runtime.hpp"

namespace triga {

bool is_rehearsal(const Runtime& runtime);

/// Collective. Stands for `submit(count)` in a dry run, where the rounds are all alike. Of many, it submits
/// `warm_up`, then `sample`, then twice that. The difference between the last two leaves out the time that
/// the workers take to start and finish, and counts for all the other rounds.
void rehearse_rounds(Runtime& runtime, std::int64_t count, std::int64_t warm_up, std::int64_t sample,
                     const std::function<void(std::int64_t)>& submit);

/// Collective. Ends the dry run, and gives this rank's part of it.
TaskGraph finish_rehearsal(Runtime& runtime);

/// Calls `work` for each of `count` ranks that exist only in this process, each on a node of its own. They
/// take turns, and can only make a dry run. Throws what they throw.
void simulate_ranks(int count, const std::function<void(const std::shared_ptr<Ranks>&)>& work);

}  // namespace triga
