#pragma once

#include <starpu.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <mutex>
#include <string>

#include "runtime/ranks.hpp"

namespace triga::detail {

/// A folder that StarPU evicts tiles to, a file each. StarPU's own operations abort on a full disk. These
/// make that the run's failure, and then move no more data.
class ScratchDisk {
 public:
  /// Must outlive StarPU. Messages call the disk `name`.
  ScratchDisk(std::filesystem::path folder, std::string name, Ranks& ranks);
  ScratchDisk(const ScratchDisk&) = delete;
  ScratchDisk& operator=(const ScratchDisk&) = delete;

  /// Gives it to StarPU. Throws `Error` if it cannot be written.
  void attach();

 private:
  int measure(unsigned node);
  void* allocate(std::size_t bytes);
  void release(void* tile, std::size_t bytes) const;
  [[nodiscard]] std::filesystem::path path_of(const void* tile) const;
  /// `call` is pread or pwrite.
  template <class Byte, class Call>
  int transfer(const void* tile, Byte* bytes, std::size_t count, off_t offset, Call call);

  std::filesystem::path folder_;
  std::string name_;
  Ranks& ranks_;
  starpu_disk_ops operations_{};
  /// Only StarPU's own benchmark can tell it the disk's speed, and that needs a disk of StarPU's kind.
  void* benchmark_ = nullptr;
  std::atomic<std::uintptr_t> tiles_ = 0;
  std::mutex mutex_;
  std::exception_ptr failure_;
};

}  // namespace triga::detail
