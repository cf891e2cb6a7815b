#pragma once

#include <string>
#include <vector>

namespace triga::perfmodels {

struct Finished {
  /// 128 and more is a signal, as in a shell.
  int status = 0;
  bool timed_out = false;
  std::string output;
  std::string errors;

  /// Why it failed, in one line.
  [[nodiscard]] std::string cause() const;
};

/// Runs a program, found on the `PATH`, without a shell, and waits for it. `settings` are `NAME=value`, added
/// to the environment. The program is no rank of this process's MPI job. Throws `Error` if it cannot be
/// started.
Finished run_process(const std::vector<std::string>& words, const std::vector<std::string>& settings,
                     double most_seconds);

}  // namespace triga::perfmodels
