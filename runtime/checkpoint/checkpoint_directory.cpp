#include "runtime/checkpoint/checkpoint_directory.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "runtime/checkpoint.hpp"
#include "runtime/error.hpp"
#include "runtime/interruption.hpp"
#include "runtime/io/file_lock.hpp"

namespace triga {
namespace {

namespace fs = std::filesystem;

constexpr const char* lock_name = ".checkpoint.lock";

[[noreturn]] void refuse_folder(const fs::path& folder, const std::string& cause) {
  throw InputError(fmt::format("{}: cannot keep checkpoints there: {}", folder.string(), cause));
}

}  // namespace

void prepare_checkpoint_folder(const fs::path& folder) {
  std::error_code failure;
  fs::create_directories(folder, failure);
  if (std::error_code ignored; !fs::is_directory(folder, ignored))
    refuse_folder(folder, fs::exists(folder, ignored) ? "it is not a folder" : failure.message());
  if (access(folder.c_str(), R_OK | W_OK | X_OK) != 0) refuse_folder(folder, io::last_system_error());
}

class CheckpointClaim::Lock {
 public:
  explicit Lock(const fs::path& folder) : path_(folder / lock_name) {
    // The ranks of a run that was just killed may take a moment to go.
    constexpr double patience_seconds = 3;
    try {
      // Where the file system has no locks, the runs' tokens still keep their files apart.
      file_ = io::open_locked(path_, patience_seconds, lock_name);
    } catch (const Error& failure) {
      refuse_folder(folder, failure.what());
    }
    if (file_) return;
    throw_if_stopped();
    refuse_folder(folder, "another run is using it");
  }
  ~Lock() {
    // Triga puts nothing in it, so one with content is the user's.
    if (file_->size() == 0) ::unlink(path_.c_str());
  }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;

 private:
  fs::path path_;
  std::optional<io::File> file_;
};

CheckpointClaim::~CheckpointClaim() = default;

CheckpointClaim::CheckpointClaim(const fs::path& folder, Ranks& ranks) {
  ranks.together([&] {
    if (ranks.rank() != 0) return;
    prepare_checkpoint_folder(folder);
    lock_ = std::make_unique<Lock>(folder);
  });
  ranks.together([&] {
    if (access((folder / lock_name).c_str(), F_OK) != 0)
      refuse_folder(folder, fmt::format("rank {} does not see the folder that rank 0 does", ranks.rank()));
    prepare_checkpoint_folder(folder);
  });
}

}  // namespace triga
