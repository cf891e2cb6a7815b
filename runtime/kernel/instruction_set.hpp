#pragma once

#include <cstdint>
#include <string_view>

namespace triga {

enum class InstructionSet : std::uint8_t { baseline, avx2, avx512 };

/// The widest that this processor has, or a narrower one if `TRIGA_SIMD` names it.
InstructionSet instruction_set();

/// "baseline", "avx2" or "avx512".
std::string_view name_of(InstructionSet set);

}  // namespace triga
