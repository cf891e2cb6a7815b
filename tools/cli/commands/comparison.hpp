#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/cli/command.hpp"

namespace triga::cli {

/// One way to run a solver, and how its runs went.
struct Contender {
  std::string scheduler;
  std::string devices;
  /// What `--json --analyse` printed for each.
  std::vector<Json> runs;
  /// After a failure it is not run again.
  std::string failure;
  bool had_bad_input = false;
};

/// Collective. Runs the solver's `words` once on each set of devices to warm caches and models, and then
/// `repeats` times for each contender, in turns. Calls `after_each` whenever a contender has changed, which
/// may write `outputs`. Throws `InputError` before that if no set of devices takes the input.
///
/// One rank starts a process for each run, so that a crash or a hang costs only that contender. Without a
/// `timeout`, a run may take twenty times as long as the first on its devices, and at least a minute.
void hold_contest(Ranks& ranks, const std::vector<std::string>& words, std::vector<Contender>& contenders,
                  int repeats, std::optional<double> timeout, const std::vector<std::string>& outputs,
                  const std::function<void()>& after_each);

/// An entry of `runs` in the result.
Json summarise(const Contender& contender);

}  // namespace triga::cli
