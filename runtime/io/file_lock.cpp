#include "runtime/io/file_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <thread>

#include "runtime/interruption.hpp"
#include "runtime/support/stopwatch.hpp"

namespace triga::io {
namespace {

bool is_named(const File& file, const std::filesystem::path& path) {
  struct stat opened {};
  struct stat named {};
  return ::fstat(file.descriptor(), &opened) == 0 && ::stat(path.c_str(), &named) == 0 &&
         opened.st_ino == named.st_ino;
}

}  // namespace

std::optional<File> open_locked(const std::filesystem::path& path, double patience_seconds,
                                const std::string& name) {
  for (const Stopwatch waited;; std::this_thread::sleep_for(std::chrono::milliseconds(5))) {
    File file = File::open_to_write(path, O_CREAT | O_NOFOLLOW | O_NONBLOCK, name);
    const bool is_taken = ::flock(file.descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    // The last holder may have renamed or deleted it between the opening and the locking.
    if (!is_taken && is_named(file, path)) return file;
    if (waited.seconds() >= patience_seconds || is_stop_requested()) return std::nullopt;
  }
}

}  // namespace triga::io
