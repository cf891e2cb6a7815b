#pragma once

#include <string>
#include <vector>

#include "runtime/ranks.hpp"

namespace triga::detail {

/// Collective. Rank 0 prints each of all the ranks' warnings once.
void warn_together(Ranks& ranks, const std::vector<std::string>& warnings);

}  // namespace triga::detail
