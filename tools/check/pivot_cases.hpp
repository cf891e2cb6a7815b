#pragma once

#include "tools/check/checker.hpp"

namespace triga::check {

void check_panel_kernels(Checker& checker);
/// These call the vendors' libraries.
void check_diagonal_tiles(Checker& checker);

}  // namespace triga::check
