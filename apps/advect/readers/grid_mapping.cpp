#include "apps/advect/readers/grid_mapping.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <span>
#include <utility>

#include "apps/advect/readers/projection.hpp"
#include "apps/advect/readers/units.hpp"
#include "apps/formats/text/text.hpp"
#include "runtime/error.hpp"

namespace triga::advect {
namespace {

using formats::NetcdfReader;
using formats::quote;
using Stored = NetcdfReader::Variable;
using Names = std::initializer_list<std::string_view>;

/// A projection of CF's appendix F.
struct Method {
  std::string_view cf_name;
  std::string_view proj_name;
  /// Whether 0 will not do for its origin's latitude and longitude.
  bool needs_latitude;
  bool needs_longitude;
};

constexpr std::array<Method, 14> methods{{{"albers_conical_equal_area", "aea", true, true},
                                          {"azimuthal_equidistant", "aeqd", true, true},
                                          {"geostationary", "geos", false, true},
                                          {"lambert_azimuthal_equal_area", "laea", true, true},
                                          {"lambert_conformal_conic", "lcc", false, true},
                                          {"lambert_cylindrical_equal_area", "cea", false, false},
                                          {"mercator", "merc", false, false},
                                          {"oblique_mercator", "omerc", true, true},
                                          {"orthographic", "ortho", true, true},
                                          {"polar_stereographic", "stere", false, true},
                                          {"sinusoidal", "sinu", false, false},
                                          {"stereographic", "stere", true, true},
                                          {"transverse_mercator", "tmerc", false, true},
                                          {"vertical_perspective", "nsper", true, true}}};

/// Where CF, GDAL and others keep a whole coordinate reference system.
constexpr std::array<std::string_view, 8> descriptions{"crs_wkt",     "spatial_ref",  "esri_pe_string",
                                                       "proj4",       "proj4_params", "proj4text",
                                                       "proj4string", "epsg_code"};

bool is_mapping(const Stored& stored) {
  return stored.attribute("grid_mapping_name") != nullptr ||
         (stored.shape.size() < 2 && stored.attribute("crs_wkt") != nullptr);
}

/// The value of `key`, such as "+h=", in PROJ's notation.
std::string_view parameter_of(std::string_view definition, std::string_view key) {
  while (!definition.empty()) {
    if (const auto word = formats::take_word(definition); word.starts_with(key))
      return word.substr(key.size());
  }
  return {};
}

class MappingReader {
 public:
  MappingReader(const NetcdfReader& file, const Stored& stored, std::string units, bool is_geographic)
      : file_(file),
        stored_(stored),
        name_(formats::to_lower(stored.text("grid_mapping_name"))),
        units_(std::move(units)),
        is_geographic_(is_geographic) {}

  [[nodiscard]] GridMapping read() const {
    GridMapping mapping{.stored = stored_,
                        .prime_meridian = number({"longitude_of_prime_meridian"}).value_or(0)};
    const Crs crs = coordinate_system();
    mapping.earth = crs.earth;
    const auto is_longlat = [&](std::string_view key) {
      const std::string_view method = parameter_of(crs.definition, key);
      return method.starts_with("lonl") || method.starts_with("longl") || method.starts_with("latl");
    };
    if (is_longlat("+proj=")) return mapping;
    mapping.kind = is_longlat("+o_proj=") ? GridMapping::Kind::rotated : GridMapping::Kind::projected;
    if (is_geographic_ && mapping.kind == GridMapping::Kind::projected) return mapping;
    // Coordinates without a unit have that of their system.
    const std::string_view own_unit = parameter_of(crs.definition, "+units=");
    mapping.unit = units_.empty() ? length_unit(own_unit == "us-ft" ? "US_survey_foot" : own_unit).value_or(0)
                                  : unit(formats::parse_number(parameter_of(crs.definition, "+h=")));
    try {
      mapping.locate = inverse_projection(
          fmt::format("{} {}", crs.definition, lacks_figure(crs.definition) ? figure(crs.earth) : ""),
          mapping.kind == GridMapping::Kind::rotated);
    } catch (const InputError& error) {
      fail(fmt::format("is rejected by PROJ ({}): {}", error.what(), crs.definition));
    }
    return mapping;
  }

 private:
  [[noreturn]] void fail(std::string_view cause) const {
    file_.fail(fmt::format("the grid mapping {} {}", quote(stored_.name), cause));
  }

  /// Of the first of these attributes that it has.
  [[nodiscard]] std::optional<double> number(Names names) const {
    for (const std::string_view name : names) {
      if (stored_.attribute(name) == nullptr) continue;
      const std::vector<double> values = stored_.numbers(name);
      if (values.empty() || !std::isfinite(values[0])) fail(fmt::format("has a {} that is no number", name));
      return values[0];
    }
    return std::nullopt;
  }

  [[nodiscard]] double required(Names names) const {
    if (const auto value = number(names)) return *value;
    fail(fmt::format("lacks the attribute {}", *names.begin()));
  }

  /// A satellite's coordinates are angles, seen from its height.
  [[nodiscard]] double unit(std::optional<double> height) const {
    if (units_.empty()) return 1;
    if (const auto metres = length_unit(units_)) return *metres;
    return size_in(units_, "radian").value_or(0) * height.value_or(0);
  }

  static bool lacks_figure(std::string_view definition) {
    return std::ranges::all_of(Names{"+a=", "+R=", "+ellps="},
                               [&](std::string_view key) { return parameter_of(definition, key).empty(); });
  }

  static std::string figure(const Ellipsoid& earth) {
    return fmt::format("+a={} +b={}", earth.semi_major, earth.semi_minor);
  }

  [[nodiscard]] std::optional<Ellipsoid> stated_figure() const {
    const auto major = number({"semi_major_axis", "earth_radius"});
    if (!major) return std::nullopt;
    const double inverse_flattening = number({"inverse_flattening"}).value_or(0);
    Ellipsoid earth{*major,
                    number({"semi_minor_axis"})
                        .value_or(inverse_flattening == 0 ? *major : *major * (1 - 1 / inverse_flattening))};
    if (!(earth.semi_minor > 0 && earth.semi_minor <= earth.semi_major))
      fail(fmt::format("gives the Earth semi-axes of {:g} and {:g} m", earth.semi_major, earth.semi_minor));
    // Files that were converted from GRIB may have the Earth's radius in kilometres.
    if (*major > 6300 && *major < 6400) earth = {1000 * earth.semi_major, 1000 * earth.semi_minor};
    return earth;
  }

  [[nodiscard]] Ellipsoid named_figure() const {
    for (const std::string_view attribute :
         {"reference_ellipsoid_name", "horizontal_datum_name", "geographic_crs_name"}) {
      const std::string name = stored_.text(attribute);
      if (name.empty() || formats::to_lower(name) == "unknown") continue;
      if (const auto crs = read_crs(name)) return crs->earth;
    }
    return {};
  }

  /// Well-known text says all that CF's attributes can, and more, so it comes first; but GDAL's has no place
  /// for a rotated pole. Other notations stand in where there are no attributes.
  [[nodiscard]] Crs coordinate_system() const {
    const auto earth = stated_figure();
    const auto method = std::ranges::find(methods, name_, &Method::cf_name);
    if (name_ == "rotated_latitude_longitude") return {rotation(), earth ? *earth : described_figure()};
    if (name_ == "latitude_longitude") return {"+proj=longlat", earth ? *earth : described_figure()};
    if (is_geographic_ && method != methods.end()) return {fmt::format("+proj={}", method->proj_name)};
    if (const auto crs = described(method == methods.end() ? descriptions.size() : 2)) {
      if (method == methods.end() || parameter_of(crs->definition, "+proj=") != "longlat") return *crs;
    }
    if (method != methods.end()) return {projection(*method), earth ? *earth : described_figure()};
    if (is_geographic_ && name_.find("rotated") == std::string::npos)
      return {"+proj=longlat", earth.value_or(Ellipsoid{})};
    fail(name_.empty() ? "has no grid_mapping_name, and no crs_wkt that PROJ can read"
                       : fmt::format("is {}, which is not one of CF's, and has no crs_wkt that PROJ can read",
                                     quote(name_)));
  }

  /// By one of the first `count` of `descriptions`.
  [[nodiscard]] std::optional<Crs> described(std::size_t count) const {
    for (const std::string_view attribute : std::span(descriptions).first(count)) {
      const std::string text = stored_.text(attribute);
      // PROJ would take any other text for a name, and settle for one that is like it.
      if (text.find_first_of("[=:") == std::string::npos) continue;
      if (auto crs = read_crs(text); crs && !crs->definition.empty()) return crs;
    }
    return std::nullopt;
  }

  [[nodiscard]] Ellipsoid described_figure() const {
    const auto crs = described(descriptions.size());
    return crs ? crs->earth : named_figure();
  }

  [[nodiscard]] std::string rotation() const {
    return fmt::format("+proj=ob_tran +o_proj=longlat +o_lat_p={} +o_lon_p={} +lon_0={}",
                       required({"grid_north_pole_latitude"}),
                       number({"north_pole_grid_longitude"}).value_or(0),
                       180 + required({"grid_north_pole_longitude"}));
  }

  [[nodiscard]] std::string projection(const Method& method) const {
    std::string definition = fmt::format("+proj={} +units=m", method.proj_name);
    const auto add = [&](std::string_view key, std::optional<double> value) {
      if (value) definition += fmt::format(" +{}={}", key, *value);
    };
    const auto given = [&](bool is_needed, Names names) {
      return is_needed ? required(names) : number(names);
    };
    const std::string_view name = method.proj_name;
    const bool is_conic = name == "lcc" || name == "aea";
    const bool is_polar = method.cf_name == "polar_stereographic";
    const auto parallel = given(is_conic, {"standard_parallel"});
    auto latitude =
        given(method.needs_latitude || (is_polar && !parallel), {"latitude_of_projection_origin"});
    if (is_polar) latitude = std::copysign(90, latitude ? *latitude : *parallel);
    if (name == "lcc" && !latitude && stored_.numbers("standard_parallel").size() == 1) latitude = parallel;
    add("lat_0", latitude);
    add(name == "omerc" ? "lonc" : "lon_0",
        is_polar ? required({"straight_vertical_longitude_from_pole", "longitude_of_projection_origin"})
                 : given(method.needs_longitude,
                         {"longitude_of_central_meridian", "longitude_of_projection_origin"}));
    add(is_conic ? "lat_1" : "lat_ts", parallel);
    if (is_conic) add("lat_2", stored_.numbers("standard_parallel").back());
    add("k_0", number({"scale_factor_at_projection_origin", "scale_factor_at_central_meridian"}));
    add("alpha", given(name == "omerc", {"azimuth_of_central_line"}));
    const auto height = given(name == "geos" || name == "nsper", {"perspective_point_height"});
    add("h", height);
    // These are in the unit of the coordinates.
    add("x_0", number({"false_easting"}).value_or(0) * unit(height));
    add("y_0", number({"false_northing"}).value_or(0) * unit(height));
    add("pm", number({"longitude_of_prime_meridian"}));
    const auto names_axis = [&](std::string_view attribute, std::string_view axis) {
      return formats::to_lower(stored_.text(attribute)) == axis;
    };
    if (names_axis("sweep_angle_axis", "x") || names_axis("fixed_angle_axis", "y")) definition += " +sweep=x";
    return definition;
  }

  const NetcdfReader& file_;
  const Stored& stored_;
  std::string name_;
  std::string units_;
  bool is_geographic_;
};

/// From "crs", or from CF's longer form, such as "national: x y world: lat lon".
std::string_view name_for(std::string_view list, std::string_view x) {
  if (list.find(": ") == std::string_view::npos) return list;
  std::string_view name;
  while (!list.empty()) {
    const std::string_view word = formats::take_word(list);
    if (word == x) return name;
    if (word.ends_with(':')) name = word.substr(0, word.size() - 1);
  }
  return {};
}

}  // namespace

std::vector<const Stored*> find_grid_mappings(const NetcdfReader& file, const Stored& stored,
                                              const std::string& x) {
  const std::string list = stored.text("grid_mapping");
  std::vector<const Stored*> found;
  for (const auto* variables : {&file.variables(), &file.other_variables()}) {
    for (const Stored& it : *variables) {
      if (list.empty() ? is_mapping(it) : it.name == name_for(list, x)) found.push_back(&it);
    }
  }
  return found;
}

GridMapping read_grid_mapping(const NetcdfReader& file, const Stored& mapping, const std::string& units,
                              bool is_geographic) {
  return MappingReader(file, mapping, units, is_geographic).read();
}

}  // namespace triga::advect
