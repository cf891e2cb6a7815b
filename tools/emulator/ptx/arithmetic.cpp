#include "tools/emulator/ptx/arithmetic.hpp"

#include <algorithm>
#include <cmath>
#include <type_traits>

namespace triga::emulator {
namespace {

using std::int32_t, std::int64_t, std::uint32_t, std::uint64_t;

template <class T>
using BitsOf = std::conditional_t<
    sizeof(T) == 8, uint64_t,
    std::conditional_t<sizeof(T) == 4, uint32_t, std::conditional_t<sizeof(T) == 2, std::uint16_t, bool>>>;

template <class T>
T from_bits(uint64_t bits) {
  return std::bit_cast<T>(static_cast<BitsOf<T>>(bits));
}

template <class T>
uint64_t to_bits(T value) {
  return std::bit_cast<BitsOf<T>>(value);
}

/// Applies a function of three operands to each lane. Idle lanes compute too, so it must never trap.
template <class T, class Third = T, class Function>
Instruction::Compute lanewise(Function) {
  return [](Lanes* registers, const Instruction& instruction, LaneMask mask) {
    const auto& at = instruction.operands;
    const Lanes &a = registers[at[1]], &b = registers[at[2]], &c = registers[at[3]];
    Lanes result;
    for (int lane = 0; lane < warp_size; ++lane)
      result[lane] =
          to_bits(Function{}(from_bits<T>(a[lane]), from_bits<T>(b[lane]), from_bits<Third>(c[lane])));
    Lanes& target = registers[at[0]];
    if (mask == ~LaneMask{0})
      target = result;
    else
      for_each_lane(mask, [&](int lane) { target[lane] = result[lane]; });
  };
}

void unpack(Lanes* registers, const Instruction& instruction, LaneMask mask) {
  const auto& at = instruction.operands;
  for_each_lane(mask, [&](int lane) {
    const uint64_t both = registers[at[2]][lane];
    registers[at[0]][lane] = static_cast<uint32_t>(both);
    registers[at[1]][lane] = both >> 32;
  });
}

/// Each hexadecimal digit of `picks` chooses a byte, or with its top bit set that byte's sign.
uint32_t permute_bytes(uint32_t low, uint32_t high, uint32_t picks) {
  uint32_t result = 0;
  for (int place = 0; place < 4; ++place, picks >>= 4) {
    const uint32_t byte = (uint64_t{high} << 32 | low) >> 8 * (picks & 7) & 255;
    result |= (picks & 8 ? (byte >> 7) * 255 : byte) << 8 * place;
  }
  return result;
}

/// PTX puts -0 below +0, and passes over a NaN.
template <class T>
T real_minimum(T a, T b) {
  return std::isnan(b) || a < b || (a == b && std::signbit(a)) ? a : b;
}

#define TRIGA_OPERATION(name, ...) \
  if (operation == name)           \
  return lanewise<T>(              \
      []([[maybe_unused]] T a, [[maybe_unused]] T b, [[maybe_unused]] T c) { return __VA_ARGS__; })

template <class T>
Instruction::Compute real_operation(std::string_view operation) {
  // Without ".rn" ptxas may contract, so those forms are unknown on purpose.
  TRIGA_OPERATION("add.rn", a + b);
  TRIGA_OPERATION("sub.rn", a - b);
  TRIGA_OPERATION("mul.rn", a * b);
  TRIGA_OPERATION("div.rn", a / b);
  TRIGA_OPERATION("rcp.rn", 1 / a);
  TRIGA_OPERATION("fma.rn", std::fma(a, b, c));
  TRIGA_OPERATION("sqrt.rn", std::sqrt(a));
  TRIGA_OPERATION("abs", std::fabs(a));
  TRIGA_OPERATION("neg", -a);
  TRIGA_OPERATION("min", real_minimum(a, b));
  TRIGA_OPERATION("max", -real_minimum(-a, -b));
  TRIGA_OPERATION("setp.ltu", !(a >= b));
  TRIGA_OPERATION("setp.leu", !(a > b));
  TRIGA_OPERATION("setp.gtu", !(a <= b));
  TRIGA_OPERATION("setp.geu", !(a < b));
  TRIGA_OPERATION("setp.equ", !(a < b || a > b));
  TRIGA_OPERATION("setp.neu", a != b);
  TRIGA_OPERATION("setp.nan", std::isunordered(a, b));
  TRIGA_OPERATION("setp.num", !std::isunordered(a, b));
  TRIGA_OPERATION("cvt.rn.f32", float(a));
  TRIGA_OPERATION("cvt.f64", double(a));
  TRIGA_OPERATION("cvt.rzi.s32", std::isnan(a) ? 0 : int32_t(std::clamp<double>(a, INT32_MIN, INT32_MAX)));
  return nullptr;
}

template <class T>
Instruction::Compute integer_operation(std::string_view operation) {
  // A narrower type would be promoted to a signed one.
  using Unsigned = std::make_unsigned_t<decltype(+T{})>;
  constexpr uint32_t width = 8 * sizeof(T);
  constexpr bool is_signed = std::is_signed_v<T>;
  TRIGA_OPERATION("cvta.to.global", a);
  TRIGA_OPERATION("add", Unsigned(a) + Unsigned(b));
  TRIGA_OPERATION("sub", Unsigned(a) - Unsigned(b));
  TRIGA_OPERATION("mul.lo", Unsigned(a) * Unsigned(b));
  TRIGA_OPERATION("mad.lo", Unsigned(a) * Unsigned(b) + Unsigned(c));
  TRIGA_OPERATION("neg", -Unsigned(a));
  TRIGA_OPERATION("min", std::min(a, b));
  TRIGA_OPERATION("max", std::max(a, b));
  TRIGA_OPERATION("div", b == 0 ? T(-1) : is_signed && b == T(-1) ? T(-Unsigned(a)) : T(a / b));
  TRIGA_OPERATION("rem", b == 0 ? a : is_signed && b == T(-1) ? T(0) : T(a % b));
  TRIGA_OPERATION("and", a & b);
  TRIGA_OPERATION("or", a | b);
  TRIGA_OPERATION("xor", a ^ b);
  TRIGA_OPERATION("not", ~a);
  TRIGA_OPERATION("shl", uint32_t(b) < width ? Unsigned(a) << uint32_t(b) : Unsigned(0));
  TRIGA_OPERATION("shr", uint32_t(b) < width ? T(a >> uint32_t(b)) : T(a >> (width - 1) >> 1));
  TRIGA_OPERATION("cvt.s64", int64_t(a));
  TRIGA_OPERATION("cvt.u64", uint64_t(a));
  TRIGA_OPERATION("cvt.u32", uint32_t(a));
  TRIGA_OPERATION("cvt.s32", int32_t(a));
  TRIGA_OPERATION("cvt.u16", std::uint16_t(a));
  TRIGA_OPERATION("cvt.rn.f32", float(a));
  TRIGA_OPERATION("cvt.rn.f64", double(a));
  if constexpr (is_signed) TRIGA_OPERATION("abs", a < 0 ? -Unsigned(a) : Unsigned(a));
  if constexpr (width == 32) {
    using Wide = std::conditional_t<is_signed, int64_t, uint64_t>;
    TRIGA_OPERATION("mul.wide", Wide(a) * Wide(b));
    TRIGA_OPERATION("mul.hi", T(Wide(a) * Wide(b) >> width));
    TRIGA_OPERATION("prmt", permute_bytes(a, b, c));
  } else if constexpr (width == 64) {
    TRIGA_OPERATION("pack", uint64_t(b) << 32 | uint32_t(a));
    if (operation == "unpack") return unpack;
  }
  return nullptr;
}

template <class T>
Instruction::Compute operation_on(std::string_view operation) {
  TRIGA_OPERATION("mov", a);
  TRIGA_OPERATION("setp.eq", a == b);
  TRIGA_OPERATION("setp.ne", a < b || a > b);
  TRIGA_OPERATION("setp.lt", a < b);
  TRIGA_OPERATION("setp.le", a <= b);
  TRIGA_OPERATION("setp.gt", a > b);
  TRIGA_OPERATION("setp.ge", a >= b);
  if (operation == "selp") return lanewise<T, bool>([](T a, T b, bool c) { return c ? a : b; });
  if constexpr (std::is_floating_point_v<T>)
    return real_operation<T>(operation);
  else
    return integer_operation<T>(operation);
}

Instruction::Compute predicate_operation(std::string_view operation) {
  using T = bool;
  TRIGA_OPERATION("mov", a);
  TRIGA_OPERATION("not", !a);
  TRIGA_OPERATION("and", a && b);
  TRIGA_OPERATION("or", a || b);
  TRIGA_OPERATION("xor", a != b);
  return nullptr;
}

#undef TRIGA_OPERATION

}  // namespace

Instruction::Compute find_arithmetic(std::string_view operation, std::string_view type) {
  if (type == "pred") return predicate_operation(operation);
  if (type == "f64") return operation_on<double>(operation);
  if (type == "f32") return operation_on<float>(operation);
  if (type == "s16") return operation_on<std::int16_t>(operation);
  if (type == "u16" || type == "b16") return operation_on<std::uint16_t>(operation);
  if (type == "s32") return operation_on<int32_t>(operation);
  if (type == "s64") return operation_on<int64_t>(operation);
  if (type == "u32" || type == "b32") return operation_on<uint32_t>(operation);
  if (type == "u64" || type == "b64") return operation_on<uint64_t>(operation);
  return nullptr;
}

}  // namespace triga::emulator
