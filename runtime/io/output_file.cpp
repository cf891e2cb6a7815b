#include "runtime/io/output_file.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <random>
#include <string_view>
#include <system_error>
#include <utility>

#include "runtime/error.hpp"
#include "runtime/io/file.hpp"

namespace triga::io {
namespace {

namespace fs = std::filesystem;

std::string cannot_write(const fs::path& path, std::string_view cause) {
  return fmt::format("{}: cannot write: {}", path.string(), cause);
}

/// Unlike `canonical`, this follows a link whose target does not exist yet.
fs::path follow_links(const fs::path& path) {
  constexpr int max_links = 40;
  fs::path target = path;
  for (int links = 0; links < max_links; ++links) {
    std::error_code not_a_link;
    const fs::path next = fs::read_symlink(target, not_a_link);
    if (not_a_link) return target;
    target = target.parent_path() / next;
  }
  throw InputError(cannot_write(path, "its symbolic links form a loop"));
}

}  // namespace

OutputFile::OutputFile(fs::path path) : path_(std::move(path)), target_(follow_links(path_)) {
  std::error_code error;
  const fs::file_status status = fs::status(path_, error);
  if (path_.empty()) throw InputError("the output file's name is empty");
  if (fs::is_directory(status) || !target_.has_filename()) {
    throw InputError(cannot_write(path_, "it is a directory"));
  }
  if (fs::exists(status)) {
    if (!fs::is_regular_file(status)) throw InputError(cannot_write(path_, "it is not a regular file"));
    if (::access(target_.c_str(), W_OK) != 0) throw InputError(cannot_write(path_, last_system_error()));
  } else if (status.type() != fs::file_type::not_found) {
    throw InputError(cannot_write(path_, error.message()));
  }

  std::random_device random;
  temporary_ = target_.parent_path() / fmt::format(".triga-{:08x}{:08x}.part", random(), random());
  remover_.emplace(temporary_);
  // The trial file goes at once, in case the remover is killed with the run.
  try {
    File::create(temporary_, path_.string());
  } catch (const Interrupted&) {
    throw;
  } catch (const Error& failure) {
    throw InputError(failure.what());
  }
  fs::remove(temporary_, error);
}

OutputFile::~OutputFile() = default;

void OutputFile::commit() {
  std::error_code error;
  if (!fs::exists(temporary_, error)) throw Error(cannot_write(path_, "nothing was written"));
  // Network file systems report a full disk only now.
  if (const File written = File::open(temporary_); ::fsync(written.descriptor()) != 0) {
    throw Error(cannot_write(path_, last_system_error()));
  }
  if (const fs::file_status old = fs::status(target_, error); fs::exists(old)) {
    fs::permissions(temporary_, old.permissions(), error);
  }
  fs::rename(temporary_, target_, error);
  if (error) throw Error(cannot_write(path_, error.message()));
}

}  // namespace triga::io
