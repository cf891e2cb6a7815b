#pragma once

#include <optional>
#include <string_view>

// Units as UDUNITS-2 reads them. It is loaded on first use, and these throw `Error` if that fails.

namespace triga::advect {

/// How many of `base` make one of `units`. Nothing if they measure different things, or either is unknown.
std::optional<double> size_in(std::string_view units, std::string_view base);

// These also take capitals, and the spellings of real files that UDUNITS-2 does not know.

/// In metres.
std::optional<double> length_unit(std::string_view units);
/// In seconds.
std::optional<double> duration_unit(std::string_view units);
/// In metres a second. No unit at all means metres a second.
std::optional<double> speed_unit(std::string_view units);

}  // namespace triga::advect
