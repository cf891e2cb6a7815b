#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "apps/formats/mesh/vtk_series.hpp"
#include "apps/hydro/snapshot.hpp"

namespace triga::hydro {

/// An `.npz`, `.vtu` or `.pvtu` file of the last state, or a `.pvd` series of all.
class ResultFile {
 public:
  /// Collective. Throws `InputError` at once if the file cannot be written.
  ResultFile(std::filesystem::path path, Ranks& ranks);

  [[nodiscard]] bool is_series() const { return extension_ == ".pvd"; }
  /// Collective. A series is complete after each call.
  void write(const Snapshot& snapshot);

 private:
  void write_frame(const Snapshot& snapshot);
  void write_piece(const Snapshot& snapshot);

  std::filesystem::path path_;
  std::string extension_;
  Ranks& ranks_;
  /// Rank 0 has one of these two. The series takes over at the first state, which tells how long it will be.
  std::optional<io::OutputFile> file_;
  std::optional<formats::VtkSeries> series_;
  std::optional<double> last_time_;
};

}  // namespace triga::hydro
