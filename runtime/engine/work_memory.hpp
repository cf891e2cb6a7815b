#pragma once

#include <cstdint>
#include <memory>
#include <span>

// For work that keeps allocating and freeing arrays of all sizes, where faulting fresh pages in can take as
// long as the arithmetic.
namespace triga {

class Runtime;

/// While this lives, the process keeps freed memory for later arrays and tiles. It does nothing without a
/// runtime or with a memory budget. There is one at a time.
class MemoryReuse {
 public:
  explicit MemoryReuse(const Runtime* runtime);
  ~MemoryReuse();
  MemoryReuse(const MemoryReuse&) = delete;
  MemoryReuse& operator=(const MemoryReuse&) = delete;

 private:
  bool is_active_;
};

/// Call it while no task runs, with about the most that coming buffers will take at once. It opens the
/// scratch disk if they may need it, which StarPU cannot do safely while it evicts, and throws `Error` if
/// that is too small.
void make_room(Runtime& runtime, std::int64_t bytes);

/// Main memory outside any budget, with any content.
std::shared_ptr<double> allocate_doubles(std::int64_t count);

/// Asks for huge pages under an array that is about to be written, and under those that are allocated next.
void expect_large_arrays(std::span<double> array);

}  // namespace triga
