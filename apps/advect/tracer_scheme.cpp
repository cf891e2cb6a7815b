#include "apps/advect/tracer_scheme.hpp"

#include <algorithm>
#include <cmath>

namespace triga::advect {
namespace {

double scale_for(double magnitude) {
  constexpr int largest_exponent = 64;
  // So that its inverse is a normal number too.
  constexpr int largest_shift = 1022;
  if (magnitude == 0) return 1;
  const int exponent = std::ilogb(magnitude);
  if (exponent < -1) return std::ldexp(1.0, std::min(-exponent, largest_shift));
  return std::ldexp(1.0, std::min(0, largest_exponent - exponent));
}

}  // namespace

TracerScheme choose_tracer_scheme(const Problem& problem, const Tracer& tracer, const Totals& start,
                                  const Scheme& asked, bool wind_diverges) {
  // Rounding, or packing into 16 bits, leaves a tracer of one sign with values of the other up to this share.
  constexpr double noise = 1e-5;
  const double inflow = has_background(problem) ? tracer.inflow.value_or(0) : 0;
  const double negative = std::max({-start.min, -inflow, 0.0});
  const double positive = std::max({start.max, inflow, 0.0});
  const double magnitude = std::max(negative, positive);

  Scheme scheme = asked;
  // Slopes from |psi| are wrong where psi crosses zero.
  scheme.infinite_gauge |= !asked.variable_sign && std::min(negative, positive) > noise * magnitude;
  scheme.variable_sign |= negative > 0;
  scheme.divergent_flow |= wind_diverges;
  scheme.is_damped = !(asked.infinite_gauge && asked.divergent_flow);
  scheme.mixing_ratio = tracer.form == Form::mixing_ratio;
  return {scheme, scale_for(magnitude)};
}

}  // namespace triga::advect
