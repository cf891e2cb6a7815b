#pragma once

#include <filesystem>
#include <optional>

#include "runtime/io/temporary_path.hpp"

namespace triga::io {

/// A result that appears under its name only once it is complete.
class OutputFile {
 public:
  /// Throws `InputError` at once if `path` cannot be written, so make it before computing.
  explicit OutputFile(std::filesystem::path path);
  /// Removes the temporary file unless it was committed.
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Where to write, in the same folder as `path()`.
  [[nodiscard]] const std::filesystem::path& temporary() const { return temporary_; }
  /// Gives the temporary file its final name.
  void commit();

 private:
  std::filesystem::path path_;
  /// `path_` with symbolic links followed, so that a link stays a link.
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  std::optional<TemporaryPath> remover_;
};

}  // namespace triga::io
