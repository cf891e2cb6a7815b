#include "apps/hydro/fingerprint.hpp"

#include <fmt/format.h>

#include "apps/hydro/read_problem.hpp"
#include "runtime/checksum.hpp"

namespace triga::hydro {
namespace {

/// The first release had none, and no such fact.
constexpr const char* limiter = "viscosity limiter";

template <class T>
std::string list_of(const std::array<T, 3>& along) {
  return fmt::format("({}, {}, {})", along[0], along[1], along[2]);
}

std::string describe(const Region& region) {
  // Naming every member makes a new one an error here.
  const auto& [shape, lower, upper, center, radius, density, heat, velocity, radial_velocity] = region;
  return fmt::format("{} {} {} {} {} {} {} {} {};", static_cast<int>(shape), list_of(lower), list_of(upper),
                     list_of(center), radius, density ? fmt::format("{}", *density) : "-",
                     heat ? fmt::format("{}:{}", static_cast<int>(heat->kind), heat->value) : "-",
                     velocity ? list_of(*velocity) : "-", radial_velocity);
}

}  // namespace

Fingerprint fingerprint_of(const Problem& problem) {
  const auto& [source, gamma, lower, upper, zones, boundaries, regions, end_time, output_times, motion,
               courant, damping] = problem;
  const auto& [quadratic_viscosity, linear_viscosity, hourglass] = damping;
  std::string gas;
  for (const Region& region : regions) gas += describe(region);
  return Fingerprint()
      .add("gamma", gamma)
      .add("domain", list_of(lower) + " to " + list_of(upper))
      .add("number of zones", list_of(zones))
      .add("end time", end_time)
      .add("mesh", name_of(motion))
      .add("Courant number", courant)
      .add("quadratic viscosity", quadratic_viscosity)
      .add("linear viscosity", linear_viscosity)
      .add("hourglass control", hourglass)
      .add(limiter, true)
      .add_checksum("boundaries", checksum(std::span(boundaries.data(), boundaries.size())))
      .add_checksum("regions", checksum(std::span(gas)))
      .add_checksum("output times", checksum(std::span(output_times)));
}

std::optional<std::string> change_since(const Fingerprint& stored, Fingerprint current) {
  if (stored.fact(limiter)) return std::nullopt;
  current.remove(limiter);
  std::string change = "from here on the viscosity has a limiter";
  const auto take_old_default = [&](const std::string& name, const auto& old, const auto& now) {
    if (stored.fact(name) != fmt::to_string(old) || current.fact(name) != fmt::to_string(now)) return;
    current.add(name, old);
    change += fmt::format(", and the {} is {} in place of {}", name, now, old);
  };
  take_old_default("linear viscosity", 0.25, Damping{}.linear_viscosity);
  take_old_default("mesh", name_of(MeshMotion::lagrangian), name_of(MeshMotion::automatic));
  return current.difference_of(stored) ? std::nullopt : std::optional(change);
}

}  // namespace triga::hydro
