#pragma once

#include <string>
#include <string_view>

namespace triga::hydro {

/// Throws `InputError`, with the line, if brackets or dotted keys nest far deeper than in any problem. toml++
/// sets no limit on dotted keys, and would overflow the stack.
void limit_nesting(std::string_view toml, const std::string& source);

}  // namespace triga::hydro
