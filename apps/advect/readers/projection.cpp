#include "apps/advect/readers/projection.hpp"

#include <proj.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <memory>

#include "apps/formats/text/text.hpp"
#include "runtime/support/shared_library.hpp"

namespace triga::advect {
namespace {

const SharedLibrary& proj() {
  static const SharedLibrary library({TRIGA_PROJ_FILES}, "PROJ");
  return library;
}

#define TRIGA_PROJ(function) TRIGA_FIND(proj(), function)

using Context = std::shared_ptr<PJ_CONTEXT>;
using Object = std::shared_ptr<PJ>;

Context offline_context() {
  Context context(TRIGA_PROJ(proj_context_create)(), TRIGA_PROJ(proj_context_destroy));
  TRIGA_PROJ(proj_context_set_enable_network)(context.get(), 0);
  TRIGA_PROJ(proj_log_func)
  (context.get(), nullptr, [](void* /*data*/, int /*level*/, const char* /*text*/) {});
  return context;
}

Object own(const Context& context, PJ* object) {
  // The context must outlive its objects.
  return {object, [context](PJ* it) { TRIGA_PROJ(proj_destroy)(it); }};
}

/// The projection alone, in metres: a shift of datum moves a grid by far less than a cell, and needs files.
std::string bare(std::string_view definition) {
  std::string kept;
  while (!definition.empty()) {
    const std::string_view word = formats::take_word(definition);
    if (!formats::is_any_of(
            word.substr(0, word.find('=')),
            {"+type", "+units", "+to_meter", "+towgs84", "+nadgrids", "+geoidgrids", "+datum", "+geoid_crs"}))
      kept.append(word).append(" ");
  }
  return kept;
}

}  // namespace

std::optional<Crs> read_crs(const std::string& description) {
  const Context context = offline_context();
  const bool is_notation =
      description.find("proj=") != std::string::npos && description.find('[') == std::string::npos;
  const Object crs =
      own(context,
          TRIGA_PROJ(proj_create)(context.get(), (description + (is_notation ? " +type=crs" : "")).c_str()));
  if (!crs) return std::nullopt;
  const Object ellipsoid = TRIGA_PROJ(proj_get_type)(crs.get()) == PJ_TYPE_ELLIPSOID
                               ? crs
                               : own(context, TRIGA_PROJ(proj_get_ellipsoid)(context.get(), crs.get()));
  Crs found;
  if (!ellipsoid ||
      TRIGA_PROJ(proj_ellipsoid_get_parameters)(context.get(), ellipsoid.get(), &found.earth.semi_major,
                                                &found.earth.semi_minor, nullptr, nullptr) == 0)
    return std::nullopt;
  if (TRIGA_PROJ(proj_is_crs)(crs.get()) == 0) return found;
  const char* definition = TRIGA_PROJ(proj_as_proj_string)(context.get(), crs.get(), PJ_PROJ_5, nullptr);
  if (definition == nullptr) return std::nullopt;
  found.definition = definition;
  return found;
}

std::function<Place(double, double)> inverse_projection(const std::string& definition, bool is_in_degrees) {
  const Context context = offline_context();
  const Object projection = own(context, TRIGA_PROJ(proj_create)(context.get(), bare(definition).c_str()));
  if (!projection) {
    const char* reason =
        TRIGA_PROJ(proj_context_errno_string)(context.get(), TRIGA_PROJ(proj_context_errno)(context.get()));
    throw InputError(reason != nullptr ? reason : "no reason given");
  }
  return [projection, transform = TRIGA_PROJ(proj_trans), unit = is_in_degrees ? radians_per_degree : 1](
             double y, double x) -> Place {
    constexpr double nowhere = std::numeric_limits<double>::quiet_NaN();
    const PJ_LP found = transform(projection.get(), PJ_INV, PJ_COORD{{x * unit, y * unit, 0, 0}}).lp;
    const Place place{found.phi / radians_per_degree, found.lam / radians_per_degree};
    return std::abs(place.latitude) < 90.001 && std::isfinite(place.longitude) ? place
                                                                               : Place{nowhere, nowhere};
  };
}

}  // namespace triga::advect
