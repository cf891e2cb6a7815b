#pragma once

#include <string_view>

namespace triga::fuzz {

/// Gives `input` to the parser called `target`, and returns whether that took it or refused it. Any
/// other exception is a fault, and is thrown too for a result that breaks the parser's contract.
bool accepts(std::string_view target, std::string_view input);

}  // namespace triga::fuzz
