#pragma once

#include <span>

#include "runtime/io/output_file.hpp"
#include "runtime/trace/statistics.hpp"
#include "runtime/trace/trace.hpp"

namespace triga::report {

/// In the Trace Event format, which Perfetto opens: a process for each rank and a thread for each worker.
void write_perfetto(io::OutputFile& output, std::span<const RankStatistics> ranks,
                    std::span<const RankTrace> traces);

}  // namespace triga::report
