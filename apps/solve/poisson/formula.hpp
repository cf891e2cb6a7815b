#pragma once

#include <array>
#include <memory>
#include <string>

namespace triga::solve::poisson {

/// A function of x, y and z, such as `sin(pi * x) * y^2`. One thread may use it at a time.
class Formula {
 public:
  /// Throws `InputError` if the text is no formula.
  explicit Formula(const std::string& text);

  /// Throws `InputError` unless the value is finite.
  double operator()(const std::array<double, 3>& point) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace triga::solve::poisson
