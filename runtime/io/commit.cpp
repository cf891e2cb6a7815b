#include "runtime/io/commit.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <random>

#include "runtime/error.hpp"
#include "runtime/io/file.hpp"

namespace triga::io {
namespace {

namespace fs = std::filesystem;

/// Returns false and leaves `errno` set if that fails.
bool sync_path(const fs::path& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return false;
  const int cause = ::fsync(descriptor) == 0 ? 0 : errno;
  ::close(descriptor);
  errno = cause;
  return cause == 0;
}

void exchange_folders(const fs::path& fresh, const fs::path& target, const fs::path& name) {
  if (::renameat2(AT_FDCWD, fresh.c_str(), AT_FDCWD, target.c_str(), RENAME_EXCHANGE) == 0) return;
  // Network file systems cannot do that in one step.
  const fs::path aside = temporary_in(target.parent_path());
  if (::rename(target.c_str(), aside.c_str()) != 0) throw Error(cannot_write(name, last_system_error()));
  if (::rename(fresh.c_str(), target.c_str()) != 0) {
    std::string cause = last_system_error();
    if (::rename(aside.c_str(), target.c_str()) != 0) cause += "; the older folder is now " + aside.string();
    throw Error(cannot_write(name, cause));
  }
  std::error_code ignored;
  fs::rename(aside, fresh, ignored);
}

}  // namespace

std::string cannot_write(const fs::path& name, std::string_view cause) {
  return fmt::format("{}: cannot write: {}", name.string(), cause);
}

bool is_there(const fs::path& path) {
  std::error_code absent;
  return fs::exists(fs::symlink_status(path, absent));
}

fs::path follow_links(const fs::path& path) {
  constexpr int max_links = 40;
  fs::path target = path;
  for (int links = 0; links < max_links; ++links) {
    std::error_code not_a_link;
    const fs::path next = fs::read_symlink(target, not_a_link);
    if (not_a_link) break;
    target = target.parent_path() / next;
  }
  return target;
}

fs::path target_of(const fs::path& path) {
  const auto refuse = [&](std::string_view cause) { throw InputError(cannot_write(path, cause)); };
  if (path.empty()) throw InputError("the output file's name is empty");
  fs::path target = follow_links(path);
  std::error_code error;
  if (fs::is_symlink(target, error)) refuse("its symbolic links form a loop");
  const fs::file_status status = fs::status(path, error);
  if (fs::is_directory(status) || !target.has_filename()) refuse("it is a directory");
  if (fs::exists(status)) {
    if (!fs::is_regular_file(status)) refuse("it is not a regular file");
    if (::access(target.c_str(), W_OK) != 0) refuse(last_system_error());
  } else if (status.type() != fs::file_type::not_found) {
    refuse(error.message());
  }
  return target;
}

std::uint64_t random_token() {
  std::random_device random;
  return std::uniform_int_distribution<std::uint64_t>()(random);
}

fs::path temporary_in(const fs::path& folder, std::uint64_t token) {
  return folder / fmt::format(".triga-{:016x}.part", token);
}

void commit(const fs::path& temporary, const fs::path& target, const fs::path& name, Sync sync) {
  std::error_code ignored;
  const bool is_folder = fs::is_directory(temporary, ignored);
  // Network file systems report a full disk only now. Some file systems cannot sync a folder.
  if (sync == Sync::yes && !sync_path(temporary) && !is_folder)
    throw Error(cannot_write(name, last_system_error()));
  const fs::file_status old = fs::status(target, ignored);
  if (fs::exists(old)) fs::permissions(temporary, old.permissions(), ignored);
  if (is_folder && fs::is_directory(old)) {
    exchange_folders(temporary, target, name);
  } else if (::rename(temporary.c_str(), target.c_str()) != 0) {
    throw Error(cannot_write(name, last_system_error()));
  }
  // Without this the new name could be lost in a power cut.
  if (sync == Sync::yes) sync_path(target.parent_path() / ".");
}

}  // namespace triga::io
