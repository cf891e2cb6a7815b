#include "runtime/io/unfinished_file.hpp"

#include <memory>
#include <mutex>
#include <set>

namespace triga {
namespace {

struct Register {
  std::mutex mutex;
  std::set<const UnfinishedFile*> files;
};

/// Never destroyed, since another thread may use it while the process exits.
Register& the_register() {
  static Register& instance = *std::make_unique<Register>().release();
  return instance;
}

void remove(const UnfinishedFile& file) {
  std::error_code ignored;
  std::filesystem::remove_all(file.path(), ignored);
}

}  // namespace

UnfinishedFile::UnfinishedFile(std::filesystem::path path) : path_(std::move(path)) {
  const std::scoped_lock lock(the_register().mutex);
  the_register().files.insert(this);
}

UnfinishedFile::~UnfinishedFile() {
  const std::scoped_lock lock(the_register().mutex);
  if (the_register().files.erase(this) > 0) remove(*this);
}

void UnfinishedFile::keep() {
  const std::scoped_lock lock(the_register().mutex);
  the_register().files.erase(this);
}

void remove_unfinished_files() {
  const std::scoped_lock lock(the_register().mutex);
  for (const UnfinishedFile* file : the_register().files) remove(*file);
}

}  // namespace triga
