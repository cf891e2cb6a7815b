#include "apps/solve/poisson/formula.hpp"

#include <fmt/core.h>
#include <muParser.h>

#include <cmath>
#include <numbers>

#include "apps/formats/text/text.hpp"
#include "runtime/error.hpp"

namespace triga::solve::poisson {

struct Formula::State {
  std::string text;
  std::array<double, 3> point{};
  mu::Parser parser;
};

Formula::Formula(const std::string& text) : state_(std::make_shared<State>()) {
  state_->text = text;
  mu::Parser& parser = state_->parser;
  std::string fault;
  try {
    for (int axis = 0; axis < 3; ++axis)
      parser.DefineVar(std::string(1, "xyz"[axis]), &state_->point.at(axis));
    // The library's own pi has 13 digits.
    parser.ClearConst();
    parser.DefineConst("pi", std::numbers::pi);
    parser.SetExpr(text);
    parser.Eval();
    if (parser.GetNumResults() != 1) fault = "write decimals with a point, not a comma";
  } catch (const mu::ParserError& error) {
    fault = error.GetMsg();
  }
  if (!fault.empty())
    throw InputError(fmt::format("{} is not a formula in x, y and z: {}", formats::quote(text), fault));
}

double Formula::operator()(const std::array<double, 3>& point) const {
  state_->point = point;
  const double value = state_->parser.Eval();
  if (std::isfinite(value)) return value;
  throw InputError(fmt::format("{} has no finite value at ({:g}, {:g}, {:g})", formats::quote(state_->text),
                               point[0], point[1], point[2]));
}

}  // namespace triga::solve::poisson
