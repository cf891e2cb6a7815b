#include "apps/gemm/files/work_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <tuple>

#include "runtime/engine/memory_limit.hpp"
#include "runtime/error.hpp"
#include "runtime/host_task.hpp"
#include "runtime/io/commit.hpp"

namespace triga::gemm {

namespace fs = std::filesystem;
using io::File;

void require_disk(const fs::path& folder, double bytes, const std::string& what) {
  std::error_code unknown;
  const auto available = static_cast<double>(fs::space(folder, unknown).available);
  if (unknown || bytes <= available) return;
  throw Error(fmt::format("{}: no space: it needs {}, and {} has {} free", what, format_amount(bytes),
                          folder.string(), format_amount(available)));
}

fs::path unused_path(Ranks& ranks, const fs::path& folder) {
  return io::temporary_in(folder, ranks.from_each(io::random_token()).front());
}

WorkFile::WorkFile(Ranks& ranks, const fs::path& folder, const std::string& name)
    : ranks_(ranks), path_(unused_path(ranks, folder)) {
  if (ranks.count() == 1) {
    try {
      file_ = File::open_to_write(path_.parent_path() / ".", O_TMPFILE, name);
      is_named_ = false;
      return;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
      // NFS has no such files. Any other cause shows again below.
    }
  }
  if (ranks.rank() == 0) remover_.emplace(path_);
  ranks.together([&] {
    if (ranks.rank() == 0) file_ = File::open_to_write(path_, O_CREAT | O_EXCL, name);
  });
  // Rank 0 must not go on, and perhaps remove the file, before the others have it open.
  ranks.together([&] {
    if (ranks.rank() == 0) return;
    File::open_to_write(path_, 0, name + ", whose folder every rank must reach");
    file_ = File::open_to_write(path_, 0, name);
  });
}

void WorkFile::read(std::int64_t offset, std::span<char> bytes) const {
  if (file_->read_at(offset, bytes) != bytes.size())
    throw Error(file_->name() + ": was cut short during the run");
}

void WorkFile::share() {
  if (ranks_.count() == 1) return;
  // NFS sends a file's changes when it is closed, and looks for those of others when it is opened.
  const std::string name = file_->name();
  ranks_.together([&] {
    if (::close(::dup(file_->descriptor())) != 0) {
      throw Error(io::cannot_write(name, io::last_system_error()));
    }
  });
  file_ = File::open_to_write(path_, 0, name);
}

void WorkFile::commit_as(io::OutputFile& output, const Workspace& workspace) {
  submit_and_wait(workspace.runtime, [&] {
    for (const WorkFile* scratch : workspace.scratch_files) {
      // Closing it would free its pages too, so a failure here does not matter.
      const auto empty = [scratch] { std::ignore = ::ftruncate(scratch->file().descriptor(), 0); };
      if (!scratch->is_named_) submit_on_host(workspace.runtime, empty);
    }
    file_->sync();
  });
  ranks_.together([&] {
    if (ranks_.rank() > 0) return;
    const std::string by_descriptor = fmt::format("/proc/self/fd/{}", file_->descriptor());
    const char* target = output.temporary().c_str();
    const int status = is_named_
                           ? ::rename(path_.c_str(), target)
                           : ::linkat(AT_FDCWD, by_descriptor.c_str(), AT_FDCWD, target, AT_SYMLINK_FOLLOW);
    if (status != 0) throw Error(io::cannot_write(file_->name(), io::last_system_error()));
    output.commit();
  });
}

}  // namespace triga::gemm
