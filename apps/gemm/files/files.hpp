#pragma once

#include <filesystem>
#include <memory>

#include "apps/gemm/matrix.hpp"
#include "apps/gemm/workspace.hpp"

namespace triga::gemm {

/// Collective. Reads the header of a Matrix Market file, an .npy file or a .tiles folder, which it tells
/// apart by their content. Throws `InputError`.
Matrix open_matrix(Workspace& workspace, const std::filesystem::path& path);

/// Small whole numbers that depend only on their place and on `seed`, so that products are exact.
Matrix example_matrix(std::int64_t size, int seed);

/// Where and how a result is to be written.
struct Output {
  enum class Format { text, gzipped_text, npy, tiles };

  std::filesystem::path path;
  /// For an .npy file and the slices of a .tiles folder.
  bool fortran_order = false;
  /// Rows and columns of each slice of a .tiles folder; 0 leaves it to the writer.
  std::int64_t slice_size = 0;

  /// By the extension. Throws `InputError` if that is unknown.
  [[nodiscard]] Format format() const;
};

/// Throws `InputError` if `output` could not be written, and changes nothing.
void check_output(const Output& output);

/// Collective. Throws `InputError` if it cannot be written, and `Error` if the disk has no room.
std::unique_ptr<Sink> create_sink(Workspace& workspace, const Output& output, const Block& whole,
                                  Precision precision);

}  // namespace triga::gemm
