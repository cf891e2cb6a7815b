#include "runtime/io/run_files.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "runtime/error.hpp"
#include "runtime/io/commit.hpp"

namespace triga::io {
namespace {

namespace fs = std::filesystem;

using Inode = std::pair<dev_t, ino_t>;

std::optional<Inode> inode_of(const fs::path& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  return Inode(status.st_dev, status.st_ino);
}

/// The one spelling of where a write to `path` would go.
fs::path place_of(const fs::path& path) {
  std::error_code error;
  const fs::path target = fs::absolute(follow_links(path), error);
  fs::path place = fs::weakly_canonical(target, error);
  return error ? target : place;
}

struct Record {
  struct Replacement {
    fs::path file;
    fs::path output;
  };
  struct Claim {
    fs::path spelling;
    bool is_held = false;
  };

  /// The system gives a deleted file's inode to a new one, so a match must be confirmed by the path.
  std::map<Inode, fs::path> inputs;
  std::map<Inode, Replacement> replacements;
  std::map<fs::path, Claim> claims;
  std::set<fs::path> updates;
  bool is_repeated = false;
};

struct Register {
  std::mutex mutex;
  /// The innermost comes last.
  std::vector<Record> runs;
};

/// Never destroyed, since another thread may use it while the process exits.
Register& the_register() {
  static Register& instance = *std::make_unique<Register>().release();
  return instance;
}

template <class Change>
void during_run(Change change) {
  const std::scoped_lock lock(the_register().mutex);
  if (!the_register().runs.empty()) change(the_register().runs.back());
}

bool& is_inspecting() {
  thread_local bool flag = false;
  return flag;
}

[[noreturn]] void refuse(const fs::path& output, const fs::path& input) {
  throw InputError(fmt::format("{}: would replace {}, which this run reads; results need a file of their own",
                               output.string(), input.string()));
}

}  // namespace

RunFiles::RunFiles() {
  const std::scoped_lock lock(the_register().mutex);
  std::vector<Record>& runs = the_register().runs;
  runs.push_back(runs.empty() ? Record{} : runs.back());
}

RunFiles::~RunFiles() {
  const std::scoped_lock lock(the_register().mutex);
  the_register().runs.pop_back();
}

void note_input(const fs::path& path) {
  const auto inode = is_inspecting() ? std::nullopt : inode_of(path);
  if (!inode) return;
  during_run([&](Record& record) {
    record.inputs[*inode] = path;
    const auto found = record.replacements.find(*inode);
    if (found != record.replacements.end() && inode_of(found->second.file) == inode)
      refuse(found->second.output, path);
  });
}

void note_replacement(const fs::path& file, const fs::path& output) {
  const auto inode = inode_of(file);
  if (!inode) return;
  during_run([&](Record& record) {
    if (record.updates.contains(output)) return;
    record.replacements[*inode] = {file, output};
    const auto found = record.inputs.find(*inode);
    if (found != record.inputs.end() && inode_of(found->second) == inode) refuse(output, found->second);
  });
}

void permit_update(const fs::path& output) {
  during_run([&](Record& record) {
    if (record.is_repeated) {
      throw InputError(output.string() +
                       ": would replace an input of the next run; results need a file of their own");
    }
    record.updates.insert(output);
  });
}

void note_repetition() {
  during_run([](Record& record) { record.is_repeated = true; });
}

bool is_same_file(const fs::path& first, const fs::path& second) {
  if (const auto inode = inode_of(first)) return inode == inode_of(second);
  return place_of(first) == place_of(second);
}

void claim_output(const fs::path& path) {
  note_replacement(path, path);
  during_run([&](Record& record) {
    Record::Claim& claim = record.claims.try_emplace(place_of(path), Record::Claim{path}).first->second;
    if (claim.is_held || claim.spelling != path) {
      throw InputError(fmt::format("{}: this run already writes {}; results need a file of their own",
                                   path.string(), claim.spelling.string()));
    }
    claim.is_held = true;
  });
}

void release_output(const fs::path& path) {
  during_run([&](Record& record) {
    if (const auto found = record.claims.find(place_of(path)); found != record.claims.end())
      found->second.is_held = false;
  });
}

Inspection::Inspection() : was_inspecting_(std::exchange(is_inspecting(), true)) {}

Inspection::~Inspection() {
  is_inspecting() = was_inspecting_;
}

}  // namespace triga::io
