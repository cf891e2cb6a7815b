#pragma once

#include <nlohmann/json_fwd.hpp>
#include <span>

#include "runtime/io/output_file.hpp"
#include "runtime/trace/trace.hpp"

namespace triga::report {

/// One HTML file that needs nothing else. `run` is what `--json --analyse` prints, with the `command_line`.
void write_page(io::OutputFile& output, const nlohmann::ordered_json& run, std::span<const RankTrace> traces);

}  // namespace triga::report
