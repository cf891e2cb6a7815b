#include <immintrin.h>

#include <cstdint>

#define TRIGA_WIDE [[gnu::target("avx2,fma,avx512f,avx512dq")]]
#define TRIGA_WIDE_INLINE TRIGA_WIDE [[gnu::always_inline]] inline

namespace triga::advect::interleaved {
namespace {

using Lanes = __m512d;
/// g++ 12 warns of the intrinsics that take no mask (GCC bug 105593).
constexpr __mmask8 every_lane = 0xff;

TRIGA_WIDE_INLINE Lanes all(double value) {
  return _mm512_set1_pd(value);
}
TRIGA_WIDE_INLINE Lanes load(const double* from) {
  return _mm512_loadu_pd(from);
}
TRIGA_WIDE_INLINE void store(double* to, Lanes values) {
  _mm512_storeu_pd(to, values);
}
TRIGA_WIDE_INLINE Lanes without_sign(Lanes values) {
  return _mm512_andnot_pd(all(-0.0), values);
}
TRIGA_WIDE_INLINE Lanes least(Lanes a, Lanes b) {
  return _mm512_maskz_min_pd(every_lane, a, b);
}
TRIGA_WIDE_INLINE Lanes most(Lanes a, Lanes b) {
  return _mm512_maskz_max_pd(every_lane, a, b);
}
TRIGA_WIDE_INLINE Lanes plus_product(Lanes a, Lanes b, Lanes sum) {
  return _mm512_fmadd_pd(a, b, sum);
}
TRIGA_WIDE_INLINE Lanes minus_product(Lanes a, Lanes b, Lanes sum) {
  return _mm512_fnmadd_pd(a, b, sum);
}
TRIGA_WIDE_INLINE Lanes by_sign(Lanes sign, Lanes if_plus, Lanes if_minus) {
  return _mm512_mask_blend_pd(_mm512_movepi64_mask(_mm512_castpd_si512(sign)), if_plus, if_minus);
}
TRIGA_WIDE_INLINE Lanes rotated_up(Lanes values) {
  return _mm512_maskz_permutexvar_pd(every_lane, _mm512_setr_epi64(7, 0, 1, 2, 3, 4, 5, 6), values);
}
TRIGA_WIDE_INLINE Lanes rotated_down(Lanes values) {
  return _mm512_maskz_permutexvar_pd(every_lane, _mm512_setr_epi64(1, 2, 3, 4, 5, 6, 7, 0), values);
}

/// Four values from each of two places.
TRIGA_WIDE_INLINE Lanes load_halves(const double* low, const double* high) {
  return _mm512_maskz_insertf64x4(every_lane, _mm512_castpd256_pd512(_mm256_loadu_pd(low)),
                                  _mm256_loadu_pd(high), 1);
}

/// Stores the even pairs of lanes of `a` and `b` in turns at one place, and the odd pairs at another.
TRIGA_WIDE_INLINE void store_pairs(Lanes a, Lanes b, double* even, double* odd) {
  store(even, _mm512_permutex2var_pd(a, _mm512_setr_epi64(0, 1, 8, 9, 4, 5, 12, 13), b));
  store(odd, _mm512_permutex2var_pd(a, _mm512_setr_epi64(2, 3, 10, 11, 6, 7, 14, 15), b));
}

TRIGA_WIDE_INLINE void transpose(const double* from, std::int64_t from_step, double* to,
                                 std::int64_t to_step) {
  for (std::int64_t column = 0; column < 8; column += 4) {
    const double* in = from + column;
    double* out = to + column * to_step;
    const Lanes first = load_halves(in, in + 4 * from_step);
    const Lanes second = load_halves(in + from_step, in + 5 * from_step);
    const Lanes third = load_halves(in + 2 * from_step, in + 6 * from_step);
    const Lanes fourth = load_halves(in + 3 * from_step, in + 7 * from_step);
    store_pairs(_mm512_maskz_unpacklo_pd(every_lane, first, second),
                _mm512_maskz_unpacklo_pd(every_lane, third, fourth), out, out + 2 * to_step);
    store_pairs(_mm512_maskz_unpackhi_pd(every_lane, first, second),
                _mm512_maskz_unpackhi_pd(every_lane, third, fourth), out + to_step, out + 3 * to_step);
  }
}

}  // namespace
}  // namespace triga::advect::interleaved

#include "codelets/advect/interleaved/define_loops.hpp"

namespace triga::advect::interleaved {

std::unique_ptr<RowLoops> avx512_loops(RowShape shape) {
  return std::make_unique<WideLoops>(shape);
}

}  // namespace triga::advect::interleaved
