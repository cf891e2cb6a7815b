#pragma once

// For a workload of your own: the flags, output and exit statuses of a `triga` solver. See docs/tutorial.md.

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "runtime/error.hpp"
#include "tools/cli/command.hpp"

namespace triga::cli {

/// Only `name` and `run` are needed.
struct Program {
  std::string name;
  /// One line, for the help.
  std::string description;
  /// Without one there is no `--version`.
  std::string version;
  /// Adds the program's own flags. The variables that they set must outlive `run_program`.
  std::function<void(Flags)> declare;
  /// Throws `InputError` for flags that do not fit together, before anything is started.
  std::function<void()> check;
  /// Collective. Under `--dry-run` its tasks do not run, and their results read as zeros.
  std::function<Report(Runtime&)> run;
  /// For `--calibrate`: runs each kernel a few times, on data of about so many bytes. Without it each rank
  /// calls `run` by itself, once for each kind of device and size of tile.
  std::function<void(Runtime&, std::int64_t)> exercise;
  /// The fields of the result that also hold under `--dry-run`.
  std::vector<std::string> sizes;
  /// Offers `--checkpoint` and `--checkpoint-every`, for a `run` that uses a `Checkpoint`.
  bool keeps_checkpoints = false;
};

/// Collective. Is the whole of `main`: it takes its arguments, handles signals, prints the report or the
/// error on rank 0, and returns the exit status.
int run_program(const Program& program, int count, const char* const* words);

/// The same within a larger program, on the processes of `communicator`. It leaves signals alone.
int run_program(const Program& program, int count, const char* const* words, Communicator communicator);

}  // namespace triga::cli
