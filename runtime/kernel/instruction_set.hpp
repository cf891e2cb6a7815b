#pragma once

#include <cstdint>
#include <string_view>

namespace triga {

enum class InstructionSet : std::uint8_t { baseline, avx2, avx512 };

/// The widest that this processor has, or a narrower one if `TRIGA_SIMD` names it.
InstructionSet instruction_set();

/// "baseline", "avx2" or "avx512".
std::string_view name_of(InstructionSet set);

/// A function, compiled once for each instruction set. All give the same bits. It must be `always_inline`,
/// and so must all that it calls in its loops.
template <auto Function>
class Multiversioned;

template <class Result, class... Parameters, Result (*Function)(Parameters...)>
class Multiversioned<Function> {
 public:
  /// The version for `instruction_set()`.
  static auto chosen() -> Result (*)(Parameters...) {
#ifdef __x86_64__
    const InstructionSet set = instruction_set();
    if (set == InstructionSet::avx512) return avx512;
    if (set == InstructionSet::avx2) return avx2;
#endif
    return baseline;
  }

  static Result call(Parameters... arguments) {
    static const auto version = chosen();
    return version(arguments...);
  }

 private:
  static Result baseline(Parameters... arguments) { return Function(arguments...); }
#ifdef __x86_64__
  [[gnu::target("avx2,fma")]] static Result avx2(Parameters... arguments) { return Function(arguments...); }
  [[gnu::target("avx2,fma,avx512f,avx512vl,avx512dq,avx512bw")]] static Result avx512(
      Parameters... arguments) {
    return Function(arguments...);
  }
#endif
};

}  // namespace triga
