#include "runtime/checkpoint/checkpoint_directory.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <random>
#include <sstream>
#include <utility>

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

class CheckpointDirectory::Lock {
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

CheckpointDirectory::~CheckpointDirectory() = default;

CheckpointDirectory::CheckpointDirectory(fs::path path, Ranks& ranks)
    : path_(std::move(path)), ranks_(ranks) {
  ranks.together([&] {
    if (ranks.rank() != 0) return;
    prepare_checkpoint_folder(path_);
    lock_ = std::make_unique<Lock>(path_);
  });
  ranks.together([&] {
    if (access((path_ / lock_name).c_str(), F_OK) != 0)
      refuse_folder(path_, fmt::format("rank {} does not see the folder that rank 0 does", ranks.rank()));
    prepare_checkpoint_folder(path_);
  });
  token_ = ranks.from_each(std::random_device{}()).front();
}

std::vector<std::string> CheckpointDirectory::names() const {
  std::vector<std::string> found;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_))
    found.push_back(entry.path().filename());
  std::ranges::sort(found);
  return found;
}

std::vector<std::string> CheckpointDirectory::agree_on(
    const std::function<std::vector<std::string>()>& choose) const {
  std::string listing;
  ranks_.together([&] {
    if (ranks_.rank() != 0) return;
    for (const std::string& name : choose()) listing += name + '/';
  });
  std::vector<std::string> chosen;
  std::istringstream stream(ranks_.text_from_each(listing).front());
  for (std::string name; std::getline(stream, name, '/');) chosen.push_back(name);
  return chosen;
}

void CheckpointDirectory::remove(const std::string& name) const {
  ::unlink((path_ / name).c_str());
}

std::string_view finished_name(std::string_view name) {
  constexpr std::string_view ending = ".part";
  if (!name.starts_with('.') || !name.substr(1).ends_with(ending)) return name;
  return name.substr(1, name.size() - 1 - ending.size());
}

void refuse_other_problem(const fs::path& folder, std::string_view difference) {
  throw InputError(
      fmt::format("{}: the checkpoint there is of a different problem: {}; give another folder, or remove it",
                  folder.string(), difference));
}

}  // namespace triga
