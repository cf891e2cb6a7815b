#pragma once

#include <array>
#include <optional>

#include "apps/formats/image.hpp"
#include "apps/hydro/snapshot.hpp"

namespace triga::hydro {

/// Collective. On rank 0, a picture of the zones in the plane of two axes, each in its density's colour.
std::optional<formats::Image> draw_density_map(const Snapshot& snapshot, const std::array<int, 2>& axes);

}  // namespace triga::hydro
