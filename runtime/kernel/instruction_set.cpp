#include "runtime/kernel/instruction_set.hpp"

#include <algorithm>
#include <array>

#include "runtime/error.hpp"
#include "runtime/support/environment.hpp"

namespace triga {
namespace {

InstructionSet widest() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw")) {
    return InstructionSet::avx512;
  }
  // Highway compiles its AVX2 code with BMI2.
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2"))
    return InstructionSet::avx2;
#endif
  return InstructionSet::baseline;
}

InstructionSet choose() {
  const auto wanted = detail::variable("TRIGA_SIMD");
  if (!wanted) return widest();
  for (const auto set : {InstructionSet::baseline, InstructionSet::avx2, InstructionSet::avx512}) {
    if (name_of(set) == *wanted) return std::min(set, widest());
  }
  throw InputError("TRIGA_SIMD is '" + *wanted + "'; it can be baseline, avx2 or avx512");
}

}  // namespace

InstructionSet instruction_set() {
  static const InstructionSet chosen = choose();
  return chosen;
}

std::string_view name_of(InstructionSet set) {
  constexpr std::array<std::string_view, 3> names{"baseline", "avx2", "avx512"};
  return names.at(static_cast<std::size_t>(set));
}

}  // namespace triga
