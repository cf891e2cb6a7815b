#include "runtime/checkpoint_claim.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <thread>

#include "runtime/checkpoint.hpp"
#include "runtime/error.hpp"
#include "runtime/interruption.hpp"
#include "runtime/stopwatch.hpp"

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
  if (access(folder.c_str(), R_OK | W_OK | X_OK) != 0)
    refuse_folder(folder, std::generic_category().message(errno));
}

CheckpointClaim::Lock::Lock(const fs::path& path) : path_(path) {
  // The ranks of a run that was just killed may take a moment to go.
  constexpr double patience_seconds = 3;
  for (const Stopwatch waited;; std::this_thread::sleep_for(std::chrono::milliseconds(20))) {
    descriptor_ = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (descriptor_ < 0) refuse_folder(path.parent_path(), std::generic_category().message(errno));
    // Where the file system has no locks, the runs' tokens still keep their files apart.
    const bool is_taken = flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    struct stat opened {};
    if (!is_taken && fstat(descriptor_, &opened) == 0 && opened.st_nlink > 0) return;
    ::close(descriptor_);
    throw_if_stopped();
    if (waited.seconds() > patience_seconds) refuse_folder(path.parent_path(), "another run is using it");
  }
}

CheckpointClaim::Lock::~Lock() {
  unlink(path_.c_str());
  ::close(descriptor_);
}

CheckpointClaim::CheckpointClaim(const fs::path& folder, Ranks& ranks) {
  ranks.together([&] {
    if (ranks.rank() != 0) return;
    prepare_checkpoint_folder(folder);
    lock_.emplace(folder / lock_name);
  });
  ranks.together([&] {
    if (access((folder / lock_name).c_str(), F_OK) != 0)
      refuse_folder(folder, fmt::format("rank {} does not see the folder that rank 0 does", ranks.rank()));
    prepare_checkpoint_folder(folder);
  });
}

}  // namespace triga
