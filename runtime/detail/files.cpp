#include "runtime/detail/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <random>
#include <sstream>

#include "runtime/detail/environment.hpp"
#include "runtime/error.hpp"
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

TemporaryFolder::TemporaryFolder(const fs::path& parent) {
  std::string name = parent / "triga-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw InputError(fmt::format("{}: cannot make a folder there: {}", parent.string(),
                                 std::generic_category().message(errno)));
  }
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

Home::Home() {
  const auto setting = [](const char* name) { return fs::path(variable(name).value_or("")); };
  if (!setting("TRIGA_HOME").empty()) {
    path_ = setting("TRIGA_HOME");
  } else if (!setting("XDG_CACHE_HOME").empty()) {
    path_ = setting("XDG_CACHE_HOME") / "triga" / "home";
  } else if (!setting("HOME").empty()) {
    path_ = setting("HOME") / ".cache" / "triga" / "home";
  }
  std::error_code failure;
  fs::create_directories(path_, failure);
  if (!failure && access(path_.c_str(), W_OK | X_OK) == 0) {
    path_ = fs::absolute(path_);
    return;
  }
  log::warning("'{}' cannot be written, so performance models will not be kept; set TRIGA_HOME",
               path_.string());
  path_ = stand_in_.emplace(fs::temp_directory_path()).path();
}

fs::path Home::folder(const fs::path& name) const {
  std::error_code ignored;
  fs::create_directories(path_ / name, ignored);
  return path_ / name;
}

}  // namespace triga::detail
