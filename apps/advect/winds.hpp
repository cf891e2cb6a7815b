#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "apps/advect/problem.hpp"
#include "apps/advect/wind_survey.hpp"

namespace triga::advect {

/// A problem's Courant numbers and G on the grid. Of a wind that changes, it holds two records at a time.
template <class Real>
class Winds {
 public:
  /// A field for each axis.
  using Faces = std::vector<GridField<Real>>;

  /// All of these but `g_factor` are collective.
  Winds(const TiledGrid& grid, const Problem& problem);

  /// Null if G is 1.
  [[nodiscard]] const GridField<Real>* g_factor() const { return g_factor_ ? &*g_factor_ : nullptr; }
  /// Of all the winds within `steps`; see `survey_wind`.
  WindSurvey survey_until(std::int64_t steps, bool corrects);
  /// From now on the Courant numbers are those of a step this many times shorter.
  void divide_steps(double divisor);
  /// Submits the tasks that give the wind at `time`, in steps. Times must not decrease.
  const Faces& at(double time);

 private:
  [[nodiscard]] Faces make_faces() const;
  const Faces& record(std::size_t index);

  const TiledGrid& grid_;
  const Problem& problem_;
  std::optional<GridField<Real>> g_factor_;
  double divisor_ = 1;
  /// Even and odd records take turns.
  std::array<Faces, 2> records_;
  std::array<std::optional<std::size_t>, 2> loaded_;
  std::size_t earlier_ = 0;
  Faces blend_;
};

}  // namespace triga::advect
