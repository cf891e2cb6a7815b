#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "apps/formats/vtk.hpp"
#include "apps/hydro/snapshot.hpp"

namespace triga::hydro {

/// An `.npz`, `.vtu` or `.pvtu` file of the last state, or a `.pvd` series of all. Rank 0 writes it, slab by
/// slab.
class ResultFile {
 public:
  /// Collective. Throws `InputError` at once if the file cannot be written.
  ResultFile(std::filesystem::path path, Ranks& ranks);

  [[nodiscard]] bool is_series() const { return extension_ == ".pvd"; }
  /// Collective. A series is complete after each call.
  void write(const Snapshot& snapshot);

 private:
  /// Writes the next `.vtu` beside the file, and returns its name.
  std::string write_part(const Snapshot& snapshot);
  [[nodiscard]] std::filesystem::path next_part() const;

  std::filesystem::path path_;
  std::string extension_;
  Ranks& ranks_;
  std::vector<formats::VtkTimeStep> steps_;
};

}  // namespace triga::hydro
