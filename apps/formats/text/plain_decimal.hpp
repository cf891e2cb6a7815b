#pragma once

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <string_view>

#ifdef __x86_64__
#include <emmintrin.h>
#endif

// In a file of measured numbers, the sign, the length and the exponent's presence are all unpredictable, and
// a general parser guesses many branches wrong. This finds the digits with vector instructions, and leaves
// the rounding to fast_float. With fast_float alone, reading is no faster than fast_matrix_market's.

namespace triga::formats {

#ifdef __x86_64__
namespace detail {

inline __m128i load_16(const char* bytes) {
  return _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes));
}

/// A bit for each of 16 bytes, set if it is a digit.
inline std::uint64_t digit_bits(const char* bytes) {
  const __m128i text = load_16(bytes);
  return _mm_movemask_epi8(_mm_and_si128(_mm_cmpgt_epi8(text, _mm_set1_epi8('0' - 1)),
                                         _mm_cmplt_epi8(text, _mm_set1_epi8('9' + 1))));
}

/// The number that the `count` digits before `end` spell, for up to 16 of them.
inline std::uint64_t value_of_digits(const char* end, int count) {
  static constexpr std::array<char, 32> masks{0,  0,  0,  0,  0,  0,  0,  0,  0,  0,  0,  0,  0,  0,  0,  0,
                                              15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15};
  const __m128i ones = _mm_and_si128(load_16(end - 16), load_16(&masks[count]));
  const __m128i twos = _mm_srli_epi16(_mm_mullo_epi16(ones, _mm_set1_epi16(10 << 8 | 1)), 8);
  const __m128i fours = _mm_madd_epi16(twos, _mm_set1_epi32(1 << 16 | 100));
  const __m128i eights = _mm_madd_epi16(_mm_packs_epi32(fours, fours), _mm_set1_epi32(1 << 16 | 10'000));
  const auto halves = static_cast<std::uint64_t>(_mm_cvtsi128_si64(eights));
  return (halves & 0xffff'ffffU) * 100'000'000 + (halves >> 32U);
}

}  // namespace detail

/// Reads a finite number such as -1.25e-3, with a point and at most 19 digits, and returns where it stops.
/// Returns null for anything else, and near the ends of `text`; a general parser must then decide.
[[gnu::always_inline]] inline const char* parse_plain_decimal(const char* next, std::string_view text,
                                                              double& value) {
  static constexpr auto powers_of_ten = [] {
    std::array<std::uint64_t, 17> powers{1};
    for (std::size_t index = 1; index < powers.size(); ++index) powers[index] = 10 * powers[index - 1];
    return powers;
  }();
  if (next - text.data() < 16 || text.data() + text.size() - next < 40) return nullptr;
  const auto is_negative = static_cast<std::uint64_t>(*next == '-');
  next += is_negative;
  const std::uint64_t others = ~(detail::digit_bits(next) | detail::digit_bits(next + 16) << 16U);
  const int point = std::countr_zero(others);
  const int end = std::countr_zero(others & (others - 1));
  if (next[point] != '.' || end < 2 || end > 20) return nullptr;

  const int fraction = end - point - 1;
  const int last = std::min(fraction, 16);
  std::uint64_t digits = 0;
  for (int index = 0; index < point; ++index) digits = 10 * digits + (next[index] - '0');
  for (int index = point + 1; index < end - last; ++index) digits = 10 * digits + (next[index] - '0');
  digits = digits * powers_of_ten[last] + detail::value_of_digits(next + end, last);

  const int has_letter = static_cast<int>((next[end] | ' ') == 'e');
  const int has_minus = has_letter & static_cast<int>(next[end + 1] == '-');
  const int start = end + has_letter + (has_minus | (has_letter & static_cast<int>(next[end + 1] == '+')));
  const int length = std::countr_zero(others >> start);
  if (length < has_letter || length > 2) return nullptr;
  const int stop = start + length;
  const int magnitude = (next[stop - 1] & (15 * has_letter)) + (next[stop - 2] & 15) * 10 * (length / 2);

  const auto binary = fast_float::compute_float<fast_float::binary_format<double>>(
      magnitude * (1 - 2 * has_minus) - fraction, digits);
  if (binary.power2 < 0) return nullptr;
  value = std::bit_cast<double>(is_negative << 63U | static_cast<std::uint64_t>(binary.power2) << 52U |
                                binary.mantissa);
  return next + stop;
}
#else
inline const char* parse_plain_decimal(const char* /*next*/, std::string_view /*text*/, double& /*value*/) {
  return nullptr;
}
#endif

}  // namespace triga::formats
