#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "apps/advect/readers/cf_variable.hpp"
#include "apps/advect/readers/land.hpp"

namespace triga::advect {

/// A tracer on a surface, before it is known where the land is.
struct MapTracer {
  /// Its values have only their name.
  Tracer tracer;
  MapRows rows;
};

/// Those that `options` names; or else `psi` and every `psi_...`; or else every map that is no wind, and does
/// not describe the grid. These all throw `InputError`.
std::vector<std::shared_ptr<CfVariable>> find_tracers(const SharedNetcdf& file, const ReadOptions& options);

MapTracer netcdf_tracer(const std::shared_ptr<CfVariable>& variable, std::int64_t record,
                        const ReadOptions& options);

/// From the `.npz` file that is the input.
std::vector<MapTracer> numpy_tracers(const Surface& surface, const ReadOptions& options);

/// The value that a map has all along the open edges, if it is one, as around a plume.
std::optional<double> level_of_edges(const MapTracer& map, const Problem& problem, const Land& land);

MapTracer released_tracer(const std::string& name, const Release& release, const Problem& problem,
                          const Land& land);

}  // namespace triga::advect
