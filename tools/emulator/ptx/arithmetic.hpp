// The instructions that compute a register from other registers.
#pragma once

#include <string_view>

#include "tools/emulator/ptx/kernel.hpp"

namespace triga::emulator {

/// For "add.rn.f64" the operation is "add.rn" and the type "f64". Returns null for an unknown one.
/// The operations "pack" and "unpack" stand for the forms of `mov.b64` that have braces.
Instruction::Compute find_arithmetic(std::string_view operation, std::string_view type);

}  // namespace triga::emulator
