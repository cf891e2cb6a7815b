#include "apps/advect/readers/read_problem.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "apps/advect/readers/array_file.hpp"
#include "apps/advect/readers/real_problem.hpp"
#include "apps/advect/readers/tracer_form.hpp"
#include "apps/formats/numpy/npy_header.hpp"
#include "apps/formats/text/text.hpp"
#include "runtime/error.hpp"

namespace triga::advect {

void apply_flags(Problem& problem, const ReadOptions& options) {
  for (Tracer& tracer : problem.tracers) {
    if (options.form) tracer.form = *options.form;
    if (options.inflow) tracer.inflow = options.inflow;
  }
}

Problem read_problem(const ReadOptions& options) {
  if (options.step_seconds) return read_real_problem(options);
  Problem problem{.source = options.input.value().string()};
  const ArrayFile file(*options.input);
  if (!file.contains("courant_0") && formats::is_netcdf(*options.input)) {
    throw InputError(
        fmt::format("{}: has no variable 'courant_0'; it holds {}. For winds that are speeds, give --dt",
                    problem.source, formats::quote_list(file.names())));
  }
  auto names = options.tracers.empty() ? usual_tracers(file.names()) : options.tracers;
  if (names.empty()) names = {"psi"};

  const auto shape = file.shape_of(names[0]);
  const std::string description = fmt::format("{} has the shape {}", names[0], formats::format_shape(shape));
  if (shape.empty() || shape.size() > 3 || std::ranges::min(shape) < 1)
    throw InputError(
        fmt::format("{}: {}; it must have 1, 2 or 3 axes, and cells", problem.source, description));
  problem.dimensions = static_cast<int>(shape.size());
  std::ranges::copy(shape, problem.shape.begin());
  set_boundaries(problem, options.boundaries);

  for (const std::string& name : names) {
    problem.tracers.push_back({name, file.array(name, shape, "like " + names[0])});
    if (const auto* stored = file.netcdf_variable(name))
      describe_tracer(problem.tracers.back(), *stored, options);
  }
  apply_flags(problem, options);
  if (file.contains("g_factor")) problem.g_factor = file.array("g_factor", shape, "like " + names[0]);
  WindRecord& wind = problem.winds.emplace_back();
  for (int axis = 0; axis < problem.dimensions; ++axis) {
    auto faces = shape;
    ++faces[axis];
    wind.courant.push_back(file.array(fmt::format("courant_{}", axis), faces,
                                      fmt::format("one longer along axis {} than {}", axis, names[0])));
  }
  if (const auto spare = fmt::format("courant_{}", problem.dimensions); file.contains(spare))
    throw InputError(fmt::format("{}: there is a {}, but {}", problem.source, spare, description));
  return problem;
}

}  // namespace triga::advect
