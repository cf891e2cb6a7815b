#include "runtime/engine/starpu/scratch_disk.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "runtime/error.hpp"
#include "runtime/io/file.hpp"

namespace triga::detail {
namespace {

ScratchDisk& disk_of(void* base) {
  return *static_cast<ScratchDisk*>(base);
}

}  // namespace

ScratchDisk::ScratchDisk(std::filesystem::path folder, std::string name, Ranks& ranks)
    : folder_(std::move(folder)), name_(std::move(name)), ranks_(ranks) {
  operations_.plug = [](void* self, starpu_ssize_t /*bytes*/) { return self; };
  operations_.unplug = [](void* /*base*/) {};
  operations_.bandwidth = [](unsigned node, void* base) { return disk_of(base).measure(node); };
  operations_.alloc = [](void* base, std::size_t bytes) { return disk_of(base).allocate(bytes); };
  operations_.free = [](void* base, void* tile, std::size_t bytes) { disk_of(base).release(tile, bytes); };
  operations_.read = [](void* base, void* tile, void* bytes, off_t offset, std::size_t count) {
    return disk_of(base).transfer(tile, static_cast<char*>(bytes), count, offset, pread);
  };
  operations_.write = [](void* base, void* tile, const void* bytes, off_t offset, std::size_t count) {
    return disk_of(base).transfer(tile, static_cast<const char*>(bytes), count, offset, pwrite);
  };
}

void ScratchDisk::attach() {
  if (starpu_disk_register(&operations_, this, -1) < 0) throw Error(name_ + ": cannot write tiles there");
}

int ScratchDisk::measure(unsigned node) {
  std::string path = folder_;
  benchmark_ = starpu_disk_unistd_ops.plug(path.data(), -1);
  const int is_measured = starpu_disk_unistd_ops.bandwidth(node, benchmark_);
  starpu_disk_unistd_ops.unplug(std::exchange(benchmark_, nullptr));
  return is_measured;
}

void* ScratchDisk::allocate(std::size_t bytes) {
  if (benchmark_ != nullptr) return starpu_disk_unistd_ops.alloc(benchmark_, bytes);
  // StarPU only hands this back, so a number will do. The file is made when it is written.
  return reinterpret_cast<void*>(++tiles_);  // NOLINT(performance-no-int-to-ptr)
}

void ScratchDisk::release(void* tile, std::size_t bytes) const {
  unlink(path_of(tile).c_str());
  if (benchmark_ != nullptr) starpu_disk_unistd_ops.free(benchmark_, tile, bytes);
}

std::filesystem::path ScratchDisk::path_of(const void* tile) const {
  return folder_ / fmt::format("tile-{}", tile);
}

template <class Byte, class Call>
int ScratchDisk::transfer(const void* tile, Byte* bytes, std::size_t count, off_t offset, Call call) {
  try {
    // Again each time: an interruption may have hidden it, and then been withdrawn.
    if (const std::scoped_lock lock(mutex_); failure_) std::rethrow_exception(failure_);
    // The file's own calls give way to a signal, which would lose a tile that a later run still needs.
    const io::File file = io::File::open_to_write(path_of(tile), O_CREAT, name_);
    for (std::size_t done = 0; done < count;) {
      const auto moved =
          call(file.descriptor(), bytes + done, count - done, offset + static_cast<off_t>(done));
      if (moved > 0) {
        done += static_cast<std::size_t>(moved);
      } else if (moved == 0 || errno != EINTR) {
        throw Error(fmt::format("{}: cannot keep tiles there: {}; give another scratch folder or more memory",
                                name_, moved == 0 ? "one has been removed" : io::last_system_error()));
      }
    }
  } catch (...) {
    ranks_.record_failure(std::current_exception());
    const std::scoped_lock lock(mutex_);
    failure_ = std::current_exception();
  }
  return 0;
}

}  // namespace triga::detail
