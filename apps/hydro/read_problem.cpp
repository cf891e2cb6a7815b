#include "apps/hydro/read_problem.hpp"

#include "apps/formats/text/text_stream.hpp"
#include "apps/hydro/toml_nesting.hpp"
#include "apps/hydro/toml_value.hpp"

namespace triga::hydro {
namespace {

constexpr std::array<std::string_view, 3> axis_names{"x", "y", "z"};
constexpr std::array<std::string_view, 4> motion_names{"lagrangian", "ale", "eulerian", "auto"};
constexpr double most_zones = 1e13;
constexpr double most_outputs = 100'000;

Index3 read_zones(const TomlValue& value) {
  Index3 zones{};
  const auto counts = value.several(3, true, "one count, or three as [nx, ny, nz]");
  for (int axis = 0; axis < 3; ++axis) {
    const double count = counts[axis].at_least(1);
    if (count != std::floor(count)) counts[axis].fail(fmt::format("must be a whole number, not {}", count));
    zones[axis] = static_cast<std::int64_t>(std::min(count, 2 * most_zones));
  }
  try {
    check_zones(zones);
  } catch (const InputError& error) {
    value.fail(fmt::format("is too large: {}", error.what()));
  }
  return zones;
}

void read_domain(const TomlValue& domain, std::optional<Index3> zones, Problem& problem) {
  domain.allow({"lower", "upper", "zones"});
  if (const auto lower = domain.find("lower")) problem.lower = lower->point();
  problem.upper = domain["upper"].point();
  if (!zones || domain.find("zones")) problem.zones = read_zones(domain["zones"]);
  problem.zones = zones.value_or(problem.zones);
  for (int axis = 0; axis < 3; ++axis) {
    if (problem.upper[axis] <= problem.lower[axis]) {
      domain["upper"].fail(fmt::format("leaves the domain empty: {} goes from {} to {}", axis_names[axis],
                                       problem.lower[axis], problem.upper[axis]));
    }
    if (const double spacing = problem.spacing(axis); spacing < 1e-30 || spacing > 1e30)
      domain["upper"].fail(
          fmt::format("gives zones {} wide; choose units that put that within 1e±30", spacing));
  }
}

void read_boundaries(const TomlValue& boundaries, Problem& problem) {
  boundaries.allow({axis_names.begin(), axis_names.end()});
  for (int axis = 0; axis < 3; ++axis) {
    const auto value = boundaries.find(axis_names[axis]);
    if (!value) continue;
    const auto ends = value->several(2, true, "one kind for both ends, or two as [low, high]");
    for (int end = 0; end < 2; ++end)
      problem.boundaries[axis][end] = static_cast<Boundary>(ends[end].choice({"reflecting", "free"}));
  }
}

void read_times(const TomlValue& time, Problem& problem) {
  time.allow({"end", "outputs", "output_every"});
  const double end = problem.end_time = time["end"].at_least(0);
  std::vector<double>& times = problem.output_times;
  if (const auto outputs = time.find("outputs")) {
    for (const TomlValue& output : outputs->elements("a list of times, as [0.1, 0.2]")) {
      times.push_back(output.at_least(0));
      if (times.back() > end)
        output.fail(fmt::format("has {}, which is after the end at {}", times.back(), end));
    }
  }
  if (const auto every = time.find("output_every")) {
    const double interval = every->above(0);
    if (end / interval > most_outputs) every->fail(fmt::format("gives more than {} outputs", most_outputs));
    for (int count = 1; count * interval < end; ++count) times.push_back(count * interval);
  }
  // Times that differ only by rounding are one, and the start and the end are always written.
  const auto is_same = [](double earlier, double later) { return later - earlier <= 1e-12 * later; };
  std::ranges::sort(times);
  times.erase(std::unique(times.begin(), times.end(), is_same), times.end());
  std::erase_if(times, [&](double output) { return output == 0 || is_same(output, end); });
}

void read_method(const TomlValue& method, Problem& problem) {
  method.allow({"mesh", "courant", "quadratic_viscosity", "linear_viscosity", "hourglass"});
  if (const auto mesh = method.find("mesh"))
    problem.motion = static_cast<MeshMotion>(mesh->choice({motion_names.begin(), motion_names.end()}));
  const auto read_up_to = [&](std::string_view key, double least, double most, double& target) {
    const auto value = method.find(key);
    if (!value) return;
    target = value->at_least(least);
    if (target > most) value->fail(fmt::format("must be {} or less, not {}", most, target));
  };
  read_up_to("courant", 0.001, 0.9, problem.courant);
  read_up_to("quadratic_viscosity", 0, 100, problem.damping.quadratic_viscosity);
  read_up_to("linear_viscosity", 0, 100, problem.damping.linear_viscosity);
  read_up_to("hourglass", 0, 10, problem.damping.hourglass);
}

/// `keys` are the table's other keys.
void read_gas(const TomlValue& table, std::vector<std::string_view> keys, Region& region) {
  constexpr std::array<std::string_view, 3> heats{"pressure", "specific_energy", "energy"};
  keys.insert(keys.end(), {"density", heats[0], heats[1], heats[2], "velocity"});
  table.allow(keys);
  if (const auto density = table.find("density")) region.density = density->above(0);
  for (std::size_t kind = 0; kind < heats.size(); ++kind) {
    const auto value = table.find(heats[kind]);
    if (!value) continue;
    if (region.heat) value->fail("is one too many: give pressure, specific_energy or energy");
    region.heat = {static_cast<Heat::Kind>(kind), value->at_least(0)};
  }
  if (const auto velocity = table.find("velocity")) region.velocity = velocity->point();
}

Region read_background(const TomlValue& table) {
  Region region;
  read_gas(table, {}, region);
  region.density = table["density"].number();
  if (!region.heat) table.fail("needs the key 'pressure', 'specific_energy' or 'energy'");
  region.velocity = region.velocity.value_or(Point{});
  return region;
}

void read_box(const TomlValue& table, const Problem& problem, Region& region) {
  read_gas(table, {"shape", "lower", "upper"}, region);
  region.shape = Region::Shape::box;
  region.lower = table["lower"].point();
  region.upper = table["upper"].point();
  for (int axis = 0; axis < 3; ++axis) {
    if (region.upper[axis] < region.lower[axis])
      table["upper"].fail(fmt::format("is below lower along {}", axis_names[axis]));
    if (region.upper[axis] < problem.lower[axis] || region.lower[axis] > problem.upper[axis])
      table.fail(fmt::format("lies outside the domain along {}", axis_names[axis]));
  }
}

void read_sphere(const TomlValue& table, const Problem& problem, Region& region) {
  read_gas(table, {"shape", "center", "radius", "radial_velocity"}, region);
  region.shape = Region::Shape::sphere;
  region.center = table["center"].point();
  region.radius = table["radius"].at_least(0);
  if (region.radius == 0 && !table.find("energy")) {
    table["radius"].fail(
        "is 0, so the sphere holds no gas; give it a radius, or for a point blast give its whole energy as "
        "'energy'");
  }
  if (const auto speed = table.find("radial_velocity")) {
    region.radial_velocity = speed->number();
    region.velocity = region.velocity.value_or(Point{});
  }
  Point gap{};
  for (int axis = 0; axis < 3; ++axis)
    gap[axis] =
        region.center[axis] - std::clamp(region.center[axis], problem.lower[axis], problem.upper[axis]);
  if (std::hypot(gap[0], gap[1], gap[2]) > region.radius) table.fail("lies outside the domain");
}

Region read_region(const TomlValue& table, const Problem& problem) {
  // A misspelt `shape` is reported as that, and not as a missing one.
  Region region;
  if (!table.find("shape"))
    read_gas(table, {"shape", "lower", "upper", "center", "radius", "radial_velocity"}, region);
  (table["shape"].choice({"box", "sphere"}) == 0 ? read_box : read_sphere)(table, problem, region);
  if (!region.density && !region.heat && !region.velocity)
    table.fail("sets nothing; give it a density, a pressure, an energy or a velocity");
  return region;
}

}  // namespace

Problem parse_problem(std::string_view toml, const std::string& source, std::optional<Index3> zones) {
  limit_nesting(toml, source);
  toml::table table;
  try {
    table = toml::parse(toml);
  } catch (const toml::parse_error& error) {
    throw InputError(fmt::format("{}:{}: {}", source, error.source().begin.line, error.description()));
  }
  const TomlValue file(table, "", source);
  file.allow({"gamma", "domain", "boundaries", "time", "background", "region", "method"});
  Problem problem{.source = source, .gamma = file["gamma"].above(1)};
  read_domain(file["domain"], zones, problem);
  if (const auto boundaries = file.find("boundaries")) read_boundaries(*boundaries, problem);
  read_times(file["time"], problem);
  problem.regions.push_back(read_background(file["background"]));
  if (const auto regions = file.find("region")) {
    for (const TomlValue& region : regions->elements("written [[region]], with two brackets"))
      problem.regions.push_back(read_region(region, problem));
  }
  if (const auto method = file.find("method")) read_method(*method, problem);
  return problem;
}

Problem read_problem(const std::filesystem::path& path, std::optional<Index3> zones) {
  constexpr std::size_t most_bytes = std::size_t{16} << 20;
  const auto stream = formats::open_text_stream(path);
  std::string text;
  std::array<char, 4096> piece{};
  while (const std::size_t bytes = stream->read(piece)) {
    if (text.size() + bytes > most_bytes)
      throw InputError(path.string() + ": this is too large to be a problem file, which has at most 16 MiB");
    text.append(piece.data(), bytes);
  }
  return parse_problem(text, path.string(), zones);
}

MeshMotion parse_mesh_motion(std::string_view name) {
  const auto* found = std::ranges::find(motion_names, name);
  if (found == motion_names.end())
    throw InputError(formats::quote(name) + " is not auto, lagrangian, ale or eulerian");
  return static_cast<MeshMotion>(found - motion_names.begin());
}

std::string_view name_of(MeshMotion motion) {
  return motion_names.at(static_cast<std::size_t>(motion));
}

void check_zones(const Index3& zones) {
  double count = 1;
  for (const std::int64_t along : zones) {
    if (along < 1) throw InputError(fmt::format("an axis needs 1 zone or more, not {}", along));
    count *= static_cast<double>(along);
  }
  if (count > most_zones) throw InputError(fmt::format("a mesh can have at most {:g} zones", most_zones));
}

}  // namespace triga::hydro
