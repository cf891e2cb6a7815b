#pragma once

#include <fmt/core.h>

#include <optional>

#include "tools/cli/command.hpp"

namespace triga::cli {

/// Adds `resumed_from` to the result, and a line to the summary if there was a checkpoint to go on from.
inline void note_resumption(Report& report, std::optional<std::int64_t> position, const char* unit) {
  report.result["resumed_from"] = position ? Json(*position) : Json();
  if (position)
    report.summary += fmt::format("Resumed        from the checkpoint at {} {}\n", unit, *position);
}

}  // namespace triga::cli
