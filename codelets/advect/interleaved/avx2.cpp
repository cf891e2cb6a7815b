#include <immintrin.h>

#include <cstdint>

#define TRIGA_WIDE [[gnu::target("avx2,fma")]]
#define TRIGA_WIDE_INLINE TRIGA_WIDE [[gnu::always_inline]] inline

namespace triga::advect::interleaved {
namespace {

using Lanes = __m256d;

TRIGA_WIDE_INLINE Lanes all(double value) {
  return _mm256_set1_pd(value);
}
TRIGA_WIDE_INLINE Lanes load(const double* from) {
  return _mm256_loadu_pd(from);
}
TRIGA_WIDE_INLINE void store(double* to, Lanes values) {
  _mm256_storeu_pd(to, values);
}
TRIGA_WIDE_INLINE Lanes without_sign(Lanes values) {
  return _mm256_andnot_pd(all(-0.0), values);
}
TRIGA_WIDE_INLINE Lanes least(Lanes a, Lanes b) {
  return _mm256_min_pd(a, b);
}
TRIGA_WIDE_INLINE Lanes most(Lanes a, Lanes b) {
  return _mm256_max_pd(a, b);
}
TRIGA_WIDE_INLINE Lanes plus_product(Lanes a, Lanes b, Lanes sum) {
  return _mm256_fmadd_pd(a, b, sum);
}
TRIGA_WIDE_INLINE Lanes minus_product(Lanes a, Lanes b, Lanes sum) {
  return _mm256_fnmadd_pd(a, b, sum);
}
TRIGA_WIDE_INLINE Lanes by_sign(Lanes sign, Lanes if_plus, Lanes if_minus) {
  return _mm256_blendv_pd(if_plus, if_minus, sign);
}
TRIGA_WIDE_INLINE Lanes rotated_up(Lanes values) {
  return _mm256_permute4x64_pd(values, _MM_SHUFFLE(2, 1, 0, 3));
}
TRIGA_WIDE_INLINE Lanes rotated_down(Lanes values) {
  return _mm256_permute4x64_pd(values, _MM_SHUFFLE(0, 3, 2, 1));
}

TRIGA_WIDE_INLINE void transpose(const double* from, std::int64_t from_step, double* to,
                                 std::int64_t to_step) {
  for (std::int64_t column = 0; column < 4; column += 2) {
    const Lanes even = _mm256_loadu2_m128d(from + 2 * from_step + column, from + column);
    const Lanes odd = _mm256_loadu2_m128d(from + 3 * from_step + column, from + from_step + column);
    store(to + column * to_step, _mm256_unpacklo_pd(even, odd));
    store(to + (column + 1) * to_step, _mm256_unpackhi_pd(even, odd));
  }
}

}  // namespace
}  // namespace triga::advect::interleaved

#include "codelets/advect/interleaved/define_loops.hpp"

namespace triga::advect::interleaved {

std::unique_ptr<RowLoops> avx2_loops(RowShape shape) {
  return std::make_unique<WideLoops>(shape);
}

}  // namespace triga::advect::interleaved
