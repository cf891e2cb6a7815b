#pragma once

#include <span>
#include <vector>

#include "runtime/grid/halo_plan.hpp"
#include "runtime/launcher.hpp"

namespace triga::detail {

/// A copy is made `count` times, so many elements further on each time.
struct Components {
  std::int64_t count = 1;
  std::int64_t from_size = 0;
  std::int64_t to_size = 0;
};

/// One task that makes many box copies between its buffers.
template <class Real>
class CopyTask {
 public:
  /// Returns the buffer's number.
  int add_buffer(const Operand& buffer);
  void add_copies(int from, int to, std::span<const BoxCopy> copies, const Components& components = {});
  /// Does nothing if there is nothing to copy. It may be called again and again.
  void submit(Runtime& runtime, bool is_urgent = false);

 private:
  std::vector<Operand> operands_;
  std::vector<Operand> numbers_;
  std::int64_t cells_ = 0;
};

}  // namespace triga::detail
