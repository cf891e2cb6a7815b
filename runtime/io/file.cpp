#include "runtime/io/file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "runtime/error.hpp"
#include "runtime/interruption.hpp"
#include "runtime/io/commit.hpp"
#include "runtime/io/run_files.hpp"

namespace triga::io {

std::string last_system_error() {
  return std::generic_category().message(errno);
}

File::File(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}

File::File(File&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)), name_(std::move(other.name_)) {}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(name_, other.name_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

File File::open(const std::filesystem::path& path) {
  // Without O_NONBLOCK, opening a pipe would wait for a writer before it could be refused.
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0)
    throw InputError(fmt::format("{}: cannot open: {}", path.string(), last_system_error()));
  File file(descriptor, path.string());
  struct stat status {};
  ::fstat(descriptor, &status);
  if (S_ISDIR(status.st_mode)) throw InputError(file.name_ + ": is a directory, not a file");
  if (!S_ISREG(status.st_mode)) {
    throw InputError(file.name_ + ": is a pipe or a device, which cannot be read twice; save it to a file");
  }
  note_input(path);
  return file;
}

File File::create(const std::filesystem::path& path, std::string name) {
  const int descriptor = ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor < 0) throw Error(cannot_write(name, last_system_error()));
  return {descriptor, std::move(name)};
}

File File::scratch(std::string name) {
  std::error_code error;
  std::string path = std::filesystem::temp_directory_path(error) / "triga-XXXXXX";
  const int descriptor = error ? -1 : ::mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) {
    throw Error(fmt::format("{}: cannot make a temporary copy: {}; set TMPDIR to a writable folder", name,
                            error ? error.message() : last_system_error()));
  }
  ::unlink(path.c_str());
  return {descriptor, std::move(name)};
}

File File::open_to_write(const std::filesystem::path& path, int flags, std::string name) {
  const int access = (flags & O_ACCMODE) == O_WRONLY ? 0 : O_RDWR;
  const int descriptor = ::open(path.c_str(), access | O_CLOEXEC | flags, 0666);
  if (descriptor < 0) throw Error(cannot_write(name, last_system_error()));
  return {descriptor, std::move(name)};
}

std::int64_t File::size() const {
  struct stat status {};
  ::fstat(descriptor_, &status);
  return status.st_size;
}

std::size_t File::read_at(std::int64_t offset, std::span<char> buffer) const {
  throw_if_stopped();
  std::size_t done = 0;
  while (done < buffer.size()) {
    const auto count =
        ::pread(descriptor_, buffer.data() + done, buffer.size() - done, offset + static_cast<off_t>(done));
    if (count == 0) break;
    if (count > 0) {
      done += static_cast<std::size_t>(count);
    } else if (errno != EINTR) {
      throw InputError(fmt::format("{}: cannot read: {}", name_, last_system_error()));
    }
  }
  return done;
}

void File::append(std::span<const char> bytes) const {
  throw_if_stopped();
  while (!bytes.empty()) {
    const auto count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes = bytes.subspan(static_cast<std::size_t>(count));
    } else if (errno != EINTR) {
      fail_to_write();
    }
  }
}

void File::write_at(std::int64_t offset, std::span<const char> bytes) const {
  throw_if_stopped();
  while (!bytes.empty()) {
    const auto count = ::pwrite(descriptor_, bytes.data(), bytes.size(), offset);
    if (count >= 0) {
      bytes = bytes.subspan(static_cast<std::size_t>(count));
      offset += count;
    } else if (errno != EINTR) {
      fail_to_write();
    }
  }
}

void File::reserve(std::int64_t bytes) const {
  if (bytes == 0 || ::fallocate(descriptor_, 0, 0, bytes) == 0) return;
  if (errno == ENOSPC || errno == EDQUOT || ::ftruncate(descriptor_, bytes) != 0) fail_to_write();
}

void File::start_sync(std::int64_t offset, std::int64_t bytes) const {
  ::sync_file_range(descriptor_, offset, bytes, SYNC_FILE_RANGE_WRITE);
}

void File::sync() const {
  if (::fsync(descriptor_) != 0) fail_to_write();
}

void File::fail_to_write() const {
  throw Error(cannot_write(name_, last_system_error()));
}

}  // namespace triga::io
