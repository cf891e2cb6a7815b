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

/// On a core.
template <class Real>
void copy_box(const BoxCopy& copy, const Components& components, const Real* from, Real* to);

/// Its items are the cells that it copies.
template <class Real>
const Codelet& copy_codelet();

/// What the models count for copying so many cells.
template <class Real>
double copied_bytes(std::int64_t cells) {
  return 2.0 * sizeof(Real) * static_cast<double>(cells);
}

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
