#define HWY_BASELINE_TARGETS HWY_AVX2

#include "codelets/advect/interleaved/define_loops.hpp"

namespace triga::advect::interleaved {

std::unique_ptr<RowLoops> avx2_loops(RowShape shape) {
  return std::make_unique<WideLoops>(shape);
}

}  // namespace triga::advect::interleaved
