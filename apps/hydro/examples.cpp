#include <fmt/core.h>

#include <map>

#include "apps/formats/text/text.hpp"
#include "apps/hydro/read_problem.hpp"
#include "runtime/error.hpp"

namespace triga::hydro {

Problem make_example(std::string_view name, std::optional<Index3> zones) {
  const std::map<std::string_view, std::string_view> files{
#include "hydro_examples.inc"
  };
  const auto file = files.find(name);
  if (file == files.end())
    throw InputError(
        fmt::format("there is no example {}; there are sedov, sod and noh", formats::quote(name)));
  Problem problem = parse_problem(file->second, std::string(name), zones);
  for (int axis = 0; axis < 3; ++axis) {
    if (problem.zones[axis] == 1) problem.boundaries[axis].fill(Boundary::reflecting);
  }
  return problem;
}

}  // namespace triga::hydro
