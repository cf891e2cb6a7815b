#include "tools/cli/commands/advect_input_flags.hpp"

#include <algorithm>
#include <cmath>

#include "apps/formats/text/text.hpp"
#include "runtime/error.hpp"
#include "tools/cli/values.hpp"

namespace triga::cli {
namespace {

advect::Boundary parse_boundary(const std::string& word) {
  if (word == "periodic") return advect::Boundary::periodic;
  if (word == "open") return advect::Boundary::open;
  if (word == "wall") return advect::Boundary::wall;
  throw InputError(formats::quote(word) + " is not periodic, open or wall");
}

advect::Release parse_release(const std::string& text) {
  const auto words = split_at_commas(text);
  if (words.size() != 3) throw InputError(formats::quote(text) + " is not LAT,LON,RADIUS_KM");
  advect::Release release;
  parse_into(release.latitude, words[0]);
  parse_into(release.longitude, words[1]);
  parse_into(release.radius_km, words[2]);
  if (!(std::abs(release.latitude) <= 90)) throw InputError("the latitude must be from -90 to 90");
  if (!(std::abs(release.longitude) <= 360)) throw InputError("the longitude must be from -360 to 360");
  if (!(release.radius_km > 0)) throw InputError("the radius must be above 0");
  return release;
}

void parse_selection(advect::ReadOptions& reading, const std::string& text) {
  const std::size_t sign = text.rfind('=');
  if (sign == std::string::npos || sign == 0)
    throw InputError(formats::quote(text) + " is not DIMENSION=INDEX");
  const std::string dimension(formats::trim(std::string_view(text).substr(0, sign)));
  std::int64_t index = 0;
  parse_into(index, std::string(formats::trim(std::string_view(text).substr(sign + 1))));
  if (reading.selections.emplace(dimension, index).first->second != index)
    throw InputError(formats::quote(dimension) + " is given two indices");
}

}  // namespace

void declare_advect_input(Flags& command, AdvectInput& flags) {
  advect::ReadOptions& reading = flags.reading;
  command.group("Problem");
  const Flag input = command.action(
      "INPUT", "FILE", "An .npz or NetCDF file of tracers, and of Courant numbers unless --dt is given",
      [&](const std::string& path) { reading.input = path; });
  const Flag example =
      command.value("--example", "NAME", flags.example, "cone, sphere or waves").excludes(input);
  command
      .action("--cells", "LIST", "Of the waves, along each axis (default 1024,1024)",
              [&](const std::string& list) {
                for (const std::string& word : split_at_commas(list))
                  parse_into(flags.cells.emplace_back(), word);
              })
      .needs(example);
  command.value("--steps", "N", flags.steps, "Time steps (for an example, as published)");
  command
      .action("--tracer", "NAME", "An array of INPUT; repeatable (default psi and every psi_...)",
              [&](const std::string& name) {
                if (std::ranges::count(reading.tracers, name) == 0) reading.tracers.push_back(name);
              })
      .repeatable()
      .excludes(example);
  command
      .action("--form", "NAME", "density or mixing-ratio (default: as a tracer's units say, or density)",
              [&](const std::string& name) {
                reading.form = name == "density" ? advect::Form::density : advect::Form::mixing_ratio;
              })
      .one_of({"density", "mixing-ratio"});
  command.value("--inflow", "VALUE", reading.inflow,
                "What comes in at open edges (default 0 for a release, else the first values there)");
  command
      .action("--boundary", "LIST", "periodic (default), open or wall; one, or one per axis",
              [&](const std::string& list) {
                for (const std::string& word : split_at_commas(list))
                  reading.boundaries.push_back(parse_boundary(word));
              })
      .repeatable();

  command.group("Real winds");
  const Flag dt = command.value("--dt", "SECONDS", reading.step_seconds, "The time step").excludes(example);
  command
      .action("--wind", "FILE", "CF NetCDF files; repeatable (default INPUT)",
              [&](const std::string& path) {
                if (path.empty()) throw InputError("give a FILE");
                reading.winds.emplace_back(path);
              })
      .any_number()
      .repeatable()
      .needs(dt);
  command
      .action("--release", "LAT,LON,RADIUS_KM", "A patch of tracer, in place of INPUT; repeatable",
              [&](const std::string& text) { reading.releases.push_back(parse_release(text)); })
      .repeatable()
      .needs(dt)
      .excludes(input);
  command.value("--level", "INDEX", reading.level, "Counted from 0, where there are several").needs(dt);
  command
      .action("--select", "DIMENSION=INDEX", "The index along any other dimension; repeatable",
              [&](const std::string& text) { parse_selection(reading, text); })
      .repeatable()
      .needs(dt);
  command
      .value("--record", "INDEX", reading.first_record,
             "The time of the winds to start at (default: the tracers' date, or 0)")
      .needs(dt);
  command.toggle("--steady", reading.steady, "Keep that record's wind throughout").needs(dt);
  command
      .value("--tracer-record", "INDEX", reading.tracer_record,
             "The time of INPUT to take (default: that of the start)")
      .needs(dt);
  command
      .value("--max-gap", "SECONDS", reading.max_gap_seconds,
             "The longest time between winds to interpolate across")
      .needs(dt);
  command.value("--u-name", "NAME", reading.u_name, "The eastward wind, if it is not recognised").needs(dt);
  command.value("--v-name", "NAME", reading.v_name, "The northward wind").needs(dt);
  command
      .action("--wind-axes", "NAME", "earth (east and north) or grid (x and y), if the file does not say",
              [&](const std::string& name) {
                reading.wind_axes = name == "earth" ? advect::WindAxes::earth : advect::WindAxes::grid;
              })
      .one_of({"earth", "grid"})
      .needs(dt);
}

void check_advect_input(const AdvectInput& flags) {
  const advect::ReadOptions& reading = flags.reading;
  // INPUT may be among the words after --wind.
  if (!reading.input && !flags.example && reading.winds.size() < (reading.releases.empty() ? 2 : 1))
    throw InputError("give an INPUT file, --wind with --release, or --example NAME");
  if (!reading.releases.empty() && (!reading.tracers.empty() || reading.tracer_record))
    throw InputError("--tracer and --tracer-record choose from INPUT, and --release stands in for that");
  if (!(reading.max_gap_seconds.value_or(1) > 0))
    throw InputError("--max-gap must be a number of seconds above 0");
  if (!flags.cells.empty() && flags.example != "waves")
    throw InputError("--cells: only the waves have no fixed size");
  if (!flags.steps && !flags.example) throw InputError("give --steps N");
  if (const double dt = reading.step_seconds.value_or(1); !(dt > 0 && std::isfinite(dt)))
    throw InputError("--dt must be a number of seconds above 0");
}

}  // namespace triga::cli
