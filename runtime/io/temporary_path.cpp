#include "runtime/io/temporary_path.hpp"

#include "runtime/io/cleanup_process.hpp"
#include "runtime/io/files.hpp"
#include "runtime/io/unfinished_file.hpp"

namespace triga {

struct TemporaryPath::Removers {
  explicit Removers(const std::filesystem::path& path) : after_kill(path), in_time(path) {}

  detail::CleanupProcess after_kill;
  UnfinishedFile in_time;
};

TemporaryPath::TemporaryPath(const std::filesystem::path& path)
    : removers_(std::make_unique<Removers>(path)) {}

TemporaryPath::~TemporaryPath() = default;

}  // namespace triga
