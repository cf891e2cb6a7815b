#pragma once

#include <filesystem>
#include <optional>

#include "apps/advect/solve.hpp"
#include "runtime/io/output_file.hpp"

namespace triga::advect {

/// A PNG picture of the first tracer: a graph in 1D, a map in 2D, and in 3D a map of the extreme along the
/// last axis. Every call is collective.
class PlotFile {
 public:
  /// Throws `InputError` if the file could not be written.
  PlotFile(const std::filesystem::path& path, Ranks& ranks);

  void write(const Problem& problem, const Snapshot& snapshot);

 private:
  Ranks& ranks_;
  std::optional<io::OutputFile> file_;
};

}  // namespace triga::advect
