#include "apps/advect/readers/tracer_form.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "apps/advect/readers/cf_coordinates.hpp"
#include "apps/advect/readers/units.hpp"
#include "apps/formats/text/text.hpp"
#include "runtime/error.hpp"

namespace triga::advect {
namespace {

using formats::is_any_of;
using Words = std::initializer_list<std::string_view>;

bool has_any(std::string_view name, Words parts) {
  return std::ranges::any_of(
      parts, [&](std::string_view part) { return name.find(part) != std::string_view::npos; });
}

/// Units may end with what the tracer is in, as in "mol mol-1 dry" or "ug/kg-dryair".
std::string without_medium(std::string units) {
  for (const std::string_view word : {"(dry air)", "(air)", "(dry)", "seawater", "air", "dry", "of"}) {
    if (units.size() <= word.size() || !formats::to_lower(units).ends_with(word)) continue;
    units.erase(units.size() - word.size());
    units.resize(units.find_last_not_of(" _-") + 1);
  }
  return units;
}

/// As UDUNITS-2 spells the units of real files that it does not know, or takes for others.
std::string respelt(const std::string& given) {
  std::string units = without_medium(given);
  std::string plain = formats::to_lower(units);
  std::erase_if(plain,
                [](char letter) { return std::string_view(" _.-").find(letter) != std::string_view::npos; });
  if (is_any_of(plain, {"", "none", "unknown", "n/a"})) return "";
  if (is_any_of(plain, {"psu", "pss", "pss78", "practicalsalinityunits", "permil", "o/oo", "‰"}))
    return "1e-3";
  if (is_any_of(plain, {"dobsonunit", "dobsonunits"})) return "DU";
  // A share may name its substance, as in "ppm CO2"; but "ppm m" is a column, and UDUNITS-2 knows it.
  for (const std::string_view share : {"ppm", "ppb", "ppt", "partsper"}) {
    if (plain.starts_with(share) && !size_in(units, units)) return "1";
  }
  if (is_any_of(plain,
                {"(01)", "01", "fraction", "dimensionless", "unitless", "nondimensional", "vmr", "v/v"}))
    return "1";
  for (const std::string_view degree : {"degrees", "degree", "deg", "°", ""}) {
    if (!plain.starts_with(degree)) continue;
    if (is_any_of(plain.substr(degree.size()), {"c", "k", "f", "celsius", "kelvin", "fahrenheit"}))
      return "K";
  }
  return units;
}

bool measures(const std::string& units, std::string_view base) {
  return size_in(units, base) || size_in(formats::to_lower(units), base);
}

/// Whether they are some amount, or its rate, in each of `divisor`.
bool is_amount_per(const std::string& units, std::string_view divisor) {
  for (const std::string_view amount : {"1", "kg", "mol", "J"}) {
    if (measures(units, fmt::format("{}/{}", amount, divisor)) ||
        measures(units, fmt::format("{}/s/{}", amount, divisor)))
      return true;
  }
  // Blanks may be left out, as in "kgm-2".
  const std::string inverse =
      formats::is_digit(divisor.back()) ? fmt::format("m-{}", divisor.back()) : fmt::format("{}-1", divisor);
  if (units.ends_with(inverse) && !size_in(units, units)) return true;
  // What is counted may have a name, as in "mg C m-3" or "particles/m2".
  const std::size_t last = units.find_last_of(units.find('/') == std::string::npos ? " " : "/");
  if (last == std::string::npos) return false;
  const std::string tail = units.substr(last + 1);
  return measures(tail, units[last] == '/' ? std::string(divisor) : fmt::format("1/{}", divisor));
}

std::optional<Form> form_by_name(const std::string& name) {
  if (name.starts_with("specific_")) return Form::mixing_ratio;
  // Ice covers more of the sea where it converges.
  if (has_any(name, {"sea_ice_area_fraction", "_content", "integral_", "thickness", "_amount"}))
    return Form::density;
  if (has_any(name, {"fraction", "mixing_ratio", "specific_", "relative_humidity", "temperature", "salinity",
                     "per_unit_mass", "age_of_", "_age_", "potential_vorticity", "sea_water_density",
                     "potential_density", "sea_water_sigma"}))
    return Form::mixing_ratio;
  return std::nullopt;
}

std::optional<Form> form_of(const std::string& units, const std::string& standard_name) {
  // The last word of a ratio such as "m3 m-3" would pass for a divisor.
  const bool is_ratio = measures(units, "1");
  if (!is_ratio && is_amount_per(units, "m2")) return Form::density;
  if (const auto form = form_by_name(standard_name)) return form;
  // An energy per volume may as well be a pressure.
  if (units.empty() || (!is_ratio && is_amount_per(units, "m3") && !measures(units, "Pa")))
    return Form::density;
  // A vorticity would pass for a rate in each kilogram.
  if (measures(units, "1/s") && !has_any(units, {"g", "mol"})) return std::nullopt;
  // The last two are an age and a potential vorticity.
  if (is_ratio || is_amount_per(units, "kg") || is_amount_per(units, "mol") || measures(units, "K") ||
      measures(units, "s") || measures(units, "K m2 kg-1 s-1"))
    return Form::mixing_ratio;
  return std::nullopt;
}

}  // namespace

const char* name_of(Form form) {
  return form == Form::density ? "density" : "mixing-ratio";
}

void describe_tracer(Tracer& tracer, const Stored& stored, const ReadOptions& options) {
  std::string units = units_of(stored);
  std::optional<Form> form = options.form;
  for (const Form known : {Form::density, Form::mixing_ratio}) {
    if (!form && stored.text(form_attribute) == name_of(known)) form = known;
  }
  // Release 0.1 wrote a release with the unit 1.
  if (stored.text("long_name") == release_long_name && units == "1" &&
      stored.attribute(form_attribute) == nullptr) {
    units.clear();
    tracer.inflow = 0;
  }
  if (const auto inflow = stored.numbers(inflow_attribute); !inflow.empty() && std::isfinite(inflow[0]))
    tracer.inflow = inflow[0];
  if (respelt(units).empty()) units.clear();
  if (!form) form = form_of(respelt(units), stored.text("standard_name"));
  if (!form && !options.as_first_released) {
    throw InputError(
        fmt::format("{} is in {}, which does not say what it is. Give --form density if it is an amount that "
                    "piles up where "
                    "the wind converges, or --form mixing-ratio if each parcel keeps its value; or pick "
                    "others with --tracer",
                    tracer.values.name, formats::quote(units)));
  }
  tracer.form = form.value_or(Form::density);
  tracer.attributes = {{"units", units},
                       {"standard_name", stored.text("standard_name")},
                       {"long_name", stored.text("long_name")}};
}

}  // namespace triga::advect
