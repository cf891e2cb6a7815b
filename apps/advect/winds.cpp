#include "apps/advect/winds.hpp"

#include <algorithm>

#include "apps/advect/load.hpp"
#include "apps/advect/open_edges.hpp"
#include "codelets/advect/auxiliary_kernels.hpp"
#include "runtime/rehearsal.hpp"

namespace triga::advect {

template <class Real>
Winds<Real>::Winds(const TiledGrid& grid, const Problem& problem) : grid_(grid), problem_(problem) {
  if (problem.g_factor) load_g_factor(g_factor_.emplace(grid), problem);
}

template <class Real>
auto Winds<Real>::make_faces() const -> Faces {
  Faces faces;
  for (int axis = 0; axis < problem_.dimensions; ++axis) faces.emplace_back(grid_);
  return faces;
}

template <class Real>
auto Winds<Real>::record(std::size_t index) -> const Faces& {
  Faces& faces = records_[index % 2];
  if (loaded_[index % 2] == index) return faces;
  if (faces.empty()) faces = make_faces();
  for (int axis = 0; axis < problem_.dimensions; ++axis)
    load_courant(faces[axis], problem_, problem_.winds[index].courant[axis], axis, divisor_);
  if (!is_rehearsal(grid_.runtime())) {
    for (int axis = 0; axis < problem_.dimensions; ++axis) mirror_wind(faces[axis], problem_, axis);
    if (g_factor_) open_poles(faces[0], *g_factor_, problem_);
  }
  loaded_[index % 2] = index;
  return faces;
}

template <class Real>
WindSurvey Winds<Real>::survey_until(std::int64_t steps, bool corrects) {
  // A wind that turns needs the most substeps between two records, when it crosses the cells' corners.
  constexpr int samples_per_record = 4;
  WindSurvey survey = survey_wind(at(0), g_factor(), corrects);
  const auto& winds = problem_.winds;
  for (std::size_t index = 1; index < winds.size(); ++index) {
    const double start = std::max(winds[index - 1].time, 0.0);
    const double end = std::min(winds[index].time, static_cast<double>(steps));
    for (int sample = 1; sample <= samples_per_record && start < end; ++sample) {
      const double time = end - (end - start) * (samples_per_record - sample) / samples_per_record;
      survey.add(survey_wind(at(time), g_factor(), corrects));
    }
  }
  earlier_ = 0;
  return survey;
}

template <class Real>
void Winds<Real>::divide_steps(double divisor) {
  if (divisor != divisor_) loaded_ = {};
  divisor_ = divisor;
  record(0);
}

template <class Real>
auto Winds<Real>::at(double time) -> const Faces& {
  const auto& winds = problem_.winds;
  if (winds.size() == 1) return record(0);
  while (earlier_ + 2 < winds.size() && winds[earlier_ + 1].time < time) ++earlier_;
  const Faces& earlier = record(earlier_);
  const Faces& later = record(earlier_ + 1);
  const double share = (time - winds[earlier_].time) / (winds[earlier_ + 1].time - winds[earlier_].time);
  if (blend_.empty()) blend_ = make_faces();
  for (std::size_t tile = 0; tile < grid_.tiles().size(); ++tile) {
    for (int axis = 0; axis < problem_.dimensions; ++axis) {
      grid_.runtime().submit(for_real<Real>(advect_blend_double, advect_blend_float),
                             write(blend_[axis][tile]), read(earlier[axis][tile]), read(later[axis][tile]),
                             static_cast<Real>(std::min(share, 1.0)));
    }
  }
  return blend_;
}

template class Winds<double>;
template class Winds<float>;

}  // namespace triga::advect
