#include "codelets/dense/vector.hpp"
#include "tools/check/checker.hpp"

namespace triga::check {

void check_dense_codelets(Checker& checker) {
  // Neither is a multiple of a warp or a work group, and the last block is short.
  constexpr int size = 1003;
  constexpr int block_size = 75;
  constexpr std::size_t blocks = (size + block_size - 1) / block_size;
  const auto x = checker.reals(size);
  const auto y = checker.reals(size);
  const auto z = checker.reals(size);
  checker.compare(dense::vector_fill, size, y, 0.3);
  checker.compare(dense::vector_scatter, size, y, 2'000'000'000);
  checker.compare(dense::vector_scale, size, y, 0.3, x);
  checker.compare(dense::vector_shift, size, y, 0.3);
  checker.compare(dense::vector_add, size, y, 0.3, x);
  checker.compare(dense::vector_combine, size, y, 0.7, 0.3, x, -1.1, z);
  checker.compare(dense::vector_dots, blocks, checker.reals(2 * blocks), x, y, size, block_size);
  checker.compare(dense::vector_compare, 2, checker.reals(6), x, y, size, 900);
}

}  // namespace triga::check
