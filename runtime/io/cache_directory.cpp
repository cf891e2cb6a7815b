#include "runtime/io/cache_directory.hpp"
#include <fmt/core.h>
#include <array>
#include <atomic>
#include "runtime/error.hpp"
#include "runtime/support/environment.hpp"
#include "runtime/support/log.hpp"

namespace triga::detail {
namespace {

namespace fs = std::filesystem;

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

fs::path cache_path() {
  const auto setting = [](const char* name) { return fs::path(variable(name).value_or("")); };
  if (!setting("TRIGA_HOME").empty()) return setting("TRIGA_HOME");
  if (!setting("XDG_CACHE_HOME").empty()) return setting("XDG_CACHE_HOME") / "triga" / "home";
  return setting("HOME").empty() ? fs::path() : setting("HOME") / ".cache" / "triga" / "home";
}

CacheDirectory::CacheDirectory() : path_(cache_path()) {}

fs::path CacheDirectory::folder(const fs::path& name) const {
  if (!path_.empty() && takes_data(path_ / name)) return fs::absolute(path_ / name);
  std::call_once(fallback_made_, [&] {
    fallback_.emplace(folder_with_room(path_ / name));
    static std::atomic<bool> has_warned = false;
    if (has_warned.exchange(true)) return;
    log::warning("'{}' cannot be written or is full, so what is measured will not be kept; set TRIGA_HOME",
                 (path_ / name).string());
  });
  std::error_code failure;
  if (fs::create_directories(fallback_->path() / name, failure) && !path_.empty()) {
    // Models that can only be read, as on a cluster's shared disk, are still of use.
    for (const auto& entry : fs::directory_iterator(path_ / name, failure)) {
      if (entry.path().extension() == ".json")
        fs::copy_file(entry, fallback_->path() / name / entry.path().filename(), failure);
    }
  }
  return fallback_->path() / name;
}

}  // namespace triga::detail
