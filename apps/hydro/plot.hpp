#pragma once

#include <filesystem>
#include <optional>

#include "apps/hydro/snapshot.hpp"
#include "runtime/io/output_file.hpp"

namespace triga::hydro {

/// A picture of every zone's density against its distance or coordinate, over the exact one if that is known.
/// Where it is not, a 2D problem gets a map.
class DensityPlot {
 public:
  /// Collective. Throws `InputError` at once if the file cannot be written.
  DensityPlot(const std::filesystem::path& path, Ranks& ranks);

  /// Collective.
  void write(const Snapshot& snapshot);

 private:
  Ranks& ranks_;
  std::optional<io::OutputFile> file_;
};

}  // namespace triga::hydro
