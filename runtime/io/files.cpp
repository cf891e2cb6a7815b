#include "runtime/io/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "runtime/error.hpp"
#include "runtime/io/cache_directory.hpp"
#include "runtime/io/commit.hpp"
#include "runtime/io/run_files.hpp"
#include "runtime/io/unfinished_file.hpp"
#include "runtime/support/environment.hpp"
#include "runtime/support/log.hpp"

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

/// The temporary folder is often on the same full disk as the home.
fs::path folder_with_room(const fs::path& refused) {
  const std::array<fs::path, 4> folders{variable("TMPDIR").value_or(""), "/tmp", "/var/tmp", "/dev/shm"};
  for (const fs::path& folder : folders) {
    if (std::error_code absent; fs::is_directory(folder, absent) && takes_data(folder))
      return fs::absolute(folder);
  }
  throw Error(
      fmt::format("neither '{}' nor any temporary folder can be written; set TRIGA_HOME", refused.string()));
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

CleanupProcess::CleanupProcess(const fs::path& folder) {
  std::array<int, 2> pipe{};
  if (pipe2(pipe.data(), O_CLOEXEC) != 0) return;
  lifeline_ = pipe[1];
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_adddup2(&streams, pipe[0], STDIN_FILENO);
  for (const int output : {STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_addopen(&streams, output, "/dev/null", O_WRONLY, 0);
  // A session of its own keeps Ctrl-C and the launcher's signals away from it.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  std::array<std::string, 4> words{"sh", "-c", R"(trap '' TERM; read -r _; rm -rf -- "$0")",
                                   fs::absolute(folder)};
  const std::array<char*, 5> arguments{words[0].data(), words[1].data(), words[2].data(), words[3].data()};
  if (posix_spawn(&process_, "/bin/sh", &streams, &attributes, arguments.data(), environ) != 0) process_ = -1;
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&streams);
  close(pipe[0]);
}

CleanupProcess::~CleanupProcess() {
  if (lifeline_ >= 0) close(lifeline_);
  if (process_ > 0) waitpid(process_, nullptr, 0);
}

fs::path cache_path() {
  const auto setting = [](const char* name) { return fs::path(variable(name).value_or("")); };
  if (!setting("TRIGA_HOME").empty()) return setting("TRIGA_HOME");
  if (!setting("XDG_CACHE_HOME").empty()) return setting("XDG_CACHE_HOME") / "triga" / "home";
  return setting("HOME").empty() ? fs::path() : setting("HOME") / ".cache" / "triga" / "home";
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

CacheDirectory::CacheDirectory() : path_(cache_path()) {}

fs::path CacheDirectory::folder(const fs::path& name) const {
  if (!path_.empty() && takes_data(path_ / name)) return fs::absolute(path_ / name);
  std::call_once(stand_in_made_, [&] {
    stand_in_.emplace(folder_with_room(path_ / name));
    static std::atomic<bool> has_warned = false;
    if (has_warned.exchange(true)) return;
    log::warning("'{}' cannot be written or is full, so what is measured will not be kept; set TRIGA_HOME",
                 (path_ / name).string());
  });
  std::error_code failure;
  if (fs::create_directories(stand_in_->path() / name, failure) && !path_.empty()) {
    // Models that can only be read, as on a cluster's shared disk, are still of use.
    for (const auto& entry : fs::directory_iterator(path_ / name, failure)) {
      if (entry.path().extension() == ".json")
        fs::copy_file(entry, stand_in_->path() / name / entry.path().filename(), failure);
    }
  }
  return stand_in_->path() / name;
}

}  // namespace triga::detail
