#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "apps/formats/mesh/vtk.hpp"

/// The `.vtu` files beside a `.pvd` or a `.pvtu`. The user has not named them, so one that is there is
/// replaced or deleted only if Triga wrote it.
namespace triga::formats {

/// The only piece of the `.pvtu` at `index`. Throws `InputError` if it cannot be written.
std::filesystem::path piece_of(const std::filesystem::path& index);

/// A `.pvd` and its frames. Whenever the run ends, they are those of one run.
class VtkSeries {
 public:
  /// Throws `InputError` if the `.pvd` or so many frames could not be written. Changes nothing.
  VtkSeries(const std::filesystem::path& path, std::size_t most_frames);

  /// Where to write the frame at `time`. The first call deletes the later frames of an older series.
  std::filesystem::path begin_frame(double time);
  /// Lists that frame, once it is committed.
  void end_frame();

 private:
  void remove_older_frames();

  io::OutputFile index_;
  std::vector<VtkTimeStep> steps_;
};

}  // namespace triga::formats
