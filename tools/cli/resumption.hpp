#pragma once

#include <fmt/core.h>

#include <optional>

#include "runtime/error.hpp"
#include "tools/cli/command.hpp"

namespace triga::cli {

inline void declare_checkpoint_flags(Flags command, RuntimeOptions& options) {
  command.group("Checkpoints");
  const Flag folder =
      command.action("--checkpoint", "DIR", "Save progress there; the same command goes on from it",
                     [&](const std::string& path) {
                       if (path.empty()) throw InputError("the folder's name is empty");
                       options.checkpoint = path;
                     });
  command
      .action("--checkpoint-every", "SECONDS", "Between checkpoints (default: chosen by what they cost)",
              [&](const std::string& text) {
                parse_into(options.checkpoint_seconds, text);
                if (options.checkpoint_seconds < 0.0) throw InputError("'" + text + "' is negative");
              })
      .needs(folder);
}

/// Adds `resumed_from` to the result, and a line to the summary if there was a checkpoint to go on from.
inline void note_resumption(Report& report, std::optional<std::int64_t> position, const char* unit) {
  report.result["resumed_from"] = position ? Json(*position) : Json();
  if (position)
    report.summary += fmt::format("Resumed        from the checkpoint at {} {}\n", unit, *position);
}

}  // namespace triga::cli
