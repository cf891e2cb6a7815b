#pragma once

#include <functional>
#include <optional>
#include <string>

#include "apps/advect/readers/earth.hpp"

// What Triga asks of PROJ, which is loaded on first use and never uses the network. These throw `Error` if it
// is not installed.

namespace triga::advect {

/// A coordinate reference system.
struct Crs {
  /// In PROJ's notation, such as "+proj=utm +zone=33 +ellps=GRS80"; empty for a datum or an ellipsoid.
  std::string definition;
  Ellipsoid earth;
};

/// From well-known text, PROJ's notation, a code such as "EPSG:3413", or a name. Nothing if PROJ does not
/// know it.
std::optional<Crs> read_crs(const std::string& description);

/// The place at (y, x), which are metres, or degrees if `is_in_degrees`, whatever unit `definition` names.
/// Throws `InputError` with PROJ's reason alone if it rejects the definition.
std::function<Place(double, double)> inverse_projection(const std::string& definition, bool is_in_degrees);

}  // namespace triga::advect
