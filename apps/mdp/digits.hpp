#pragma once

#include <string>

namespace triga::mdp {

/// `value` with at most 12 digits, of which the last is off by no more than 1 if the error is within `bound`.
std::string format_within(double value, double bound);

/// Two digits, rounded up.
std::string format_bound(double bound);

}  // namespace triga::mdp
