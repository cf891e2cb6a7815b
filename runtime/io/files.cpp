#include "runtime/io/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <random>
#include <sstream>

#include "runtime/detail/environment.hpp"
#include "runtime/error.hpp"
#include "runtime/io/home_path.hpp"
#include "runtime/log.hpp"

namespace triga::detail {

namespace fs = std::filesystem;

std::optional<std::string> read_file(const fs::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) return std::nullopt;
  std::ostringstream content;
  content << file.rdbuf();
  return std::move(content).str();
}

bool replace_file(const fs::path& path, std::string_view content) {
  const fs::path temporary = fmt::format("{}.{:x}.part", path.string(), std::random_device{}());
  std::ofstream file(temporary, std::ios::binary);
  file << content;
  file.close();
  std::error_code failure;
  if (file) fs::rename(temporary, path, failure);
  if (file && !failure) return true;
  fs::remove(temporary, failure);
  return false;
}

std::string fingerprint(std::string_view content) {
  // FNV-1a; std::hash may differ between standard libraries.
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char letter : content) hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001b3;
  return fmt::format("{:016x}", hash);
}

FileLock::FileLock(const fs::path& path)
    : descriptor_(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
  if (descriptor_ >= 0) flock(descriptor_, LOCK_EX);
}

FileLock::~FileLock() {
  if (descriptor_ >= 0) close(descriptor_);
}

std::string random_folder_name() {
  std::random_device random;
  return fmt::format("triga-{:08x}{:08x}", random(), random());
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

Undertaker::Undertaker(const fs::path& folder) {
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

Undertaker::~Undertaker() {
  if (lifeline_ >= 0) close(lifeline_);
  if (process_ > 0) waitpid(process_, nullptr, 0);
}

fs::path home_path() {
  const auto setting = [](const char* name) { return fs::path(variable(name).value_or("")); };
  if (!setting("TRIGA_HOME").empty()) return setting("TRIGA_HOME");
  if (!setting("XDG_CACHE_HOME").empty()) return setting("XDG_CACHE_HOME") / "triga" / "home";
  return setting("HOME").empty() ? fs::path() : setting("HOME") / ".cache" / "triga" / "home";
}

Home::Home() : path_(home_path()) {}

fs::path Home::folder(const fs::path& name) const {
  std::error_code failure;
  if (!path_.empty()) {
    fs::create_directories(path_ / name, failure);
    if (!failure && access((path_ / name).c_str(), W_OK | X_OK) == 0) return fs::absolute(path_ / name);
  }
  std::call_once(stand_in_made_, [&] {
    log::warning("'{}' cannot be written, so what is measured will not be kept; set TRIGA_HOME",
                 (path_ / name).string());
    stand_in_.emplace(fs::temp_directory_path());
  });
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
