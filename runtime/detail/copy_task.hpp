#pragma once

#include <span>
#include <vector>

#include "runtime/detail/halo_plan.hpp"
#include "runtime/launcher.hpp"

namespace triga::detail {

/// One task that makes many box copies between its buffers.
template <class Real>
class CopyTask {
 public:
  /// Returns the buffer's number.
  int add_buffer(const Operand& buffer);
  void add_copies(int from, int to, std::span<const BoxCopy> copies);
  /// Does nothing if there is nothing to copy. It may be called again and again.
  void submit(Runtime& runtime);

 private:
  std::vector<Operand> operands_;
  std::vector<Operand> numbers_;
  std::int64_t cells_ = 0;
};

}  // namespace triga::detail
