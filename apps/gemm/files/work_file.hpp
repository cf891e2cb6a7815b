#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "apps/gemm/workspace.hpp"
#include "runtime/io/file.hpp"
#include "runtime/io/output_file.hpp"

namespace triga::gemm {

/// Throws `Error` at once if `folder` has no room for `bytes` of `what`.
void require_disk(const std::filesystem::path& folder, double bytes, const std::string& what);

/// Collective. A hidden path in `folder` that is not in use, the same on every rank.
std::filesystem::path unused_path(Ranks& ranks, const std::filesystem::path& folder);

/// A temporary file that every rank has open. Where it can, it has no name, and so vanishes even if the run
/// is killed.
class WorkFile {
 public:
  /// Collective. Messages call it `name`.
  WorkFile(Ranks& ranks, const std::filesystem::path& folder, const std::string& name);
  WorkFile(const WorkFile&) = delete;
  WorkFile& operator=(const WorkFile&) = delete;

  [[nodiscard]] const io::File& file() const { return *file_; }
  /// Fills all of `bytes` with what was written there.
  void read(std::int64_t offset, std::span<char> bytes) const;
  /// Collective. Lets every rank see what the others have written, also on a network file system.
  void share();
  /// Collective. Makes it the result. While the disk catches up, tasks empty the workspace's scratch files.
  void commit_as(io::OutputFile& output, const Workspace& workspace);

 private:
  Ranks& ranks_;
  std::filesystem::path path_;
  bool is_named_ = true;
  std::optional<TemporaryPath> remover_;
  std::optional<io::File> file_;
};

}  // namespace triga::gemm
