#pragma once

#include <functional>
#include <vector>

#include "apps/hydro/ball_volume.hpp"
#include "apps/hydro/exact.hpp"

namespace triga::hydro {

/// The gas of a layer, at one of its faces.
using GasOfLayer = std::function<Side(const Interval& layer, double face)>;

/// The places of the nodes across plane layers of gas, in zones. `faces` ascend from 0 to the number of
/// zones.
///
/// The edge of a gas that expands into near vacuum holds far less than a zone's mass, so on even zones a
/// Lagrangian front lags however many there are. The zones of such a layer get ever thinner towards that
/// edge.
std::vector<double> feathered_places(const std::vector<double>& faces, const GasOfLayer& gas_of,
                                     double gamma);

}  // namespace triga::hydro
