#include "runtime/io/files.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "runtime/error.hpp"
#include "runtime/io/commit.hpp"
#include "runtime/io/run_files.hpp"
#include "runtime/io/unfinished_file.hpp"

namespace triga::detail {
namespace {

namespace fs = std::filesystem;

/// Unlike `io::File`, a stream also works after the run was stopped, which is when models are saved.
bool write_file(const fs::path& path, std::string_view content) {
  std::ofstream file(path, std::ios::binary);
  file << content;
  file.close();
  return !file.fail();
}

}  // namespace

std::optional<std::string> read_file(const fs::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) return std::nullopt;
  io::note_input(path);
  std::ostringstream content;
  content << file.rdbuf();
  return std::move(content).str();
}

bool replace_file(const fs::path& path, std::string_view content) {
  const fs::path temporary = io::temporary_in(path.parent_path());
  const UnfinishedFile leftover(temporary);
  if (!write_file(temporary, content)) return false;
  try {
    io::commit(temporary, path, path, io::Sync::no);
    return true;
  } catch (const Error&) {
    return false;
  }
}

std::string fingerprint(std::string_view content) {
  // FNV-1a; std::hash may differ between standard libraries.
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char letter : content) hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001b3;
  return fmt::format("{:016x}", hash);
}

std::string random_folder_name() {
  return fmt::format("triga-{:016x}", io::random_token());
}

TemporaryFolder::TemporaryFolder(const fs::path& parent, const std::string& name) : path_(parent / name) {
  if (mkdir(path_.c_str(), S_IRWXU) != 0) {
    throw InputError(fmt::format("{}: cannot make a folder there: {}", parent.string(),
                                 std::generic_category().message(errno)));
  }
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

bool takes_data(const fs::path& folder) {
  // A run adds far less, but StarPU aborts if one of its files does not fit.
  constexpr std::uintmax_t least_room = 1 << 20;
  std::error_code failure;
  fs::create_directories(folder, failure);
  if (failure) return false;
  // Some file systems know no size, and none tells of quotas.
  const fs::space_info space = fs::space(folder, failure);
  if (!failure && space.capacity > 0 && space.available < least_room) return false;
  const UnfinishedFile trial(io::temporary_in(folder));
  return write_file(trial.path(), "trial");
}

}  // namespace triga::detail
