#include "apps/advect/winds.hpp"

#include <algorithm>

#include "apps/advect/load.hpp"
#include "codelets/advect/upkeep.hpp"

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
    load_courant(faces[axis], problem_, problem_.winds[index].courant[axis], axis, substeps_);
  loaded_[index % 2] = index;
  return faces;
}

template <class Real>
Peak Winds<Real>::peak_until(std::int64_t steps) {
  Peak highest = find_peak(record(0), g_factor());
  double before = highest.courant;
  const auto& winds = problem_.winds;
  for (std::size_t index = 1; index < winds.size() && winds[index - 1].time < static_cast<double>(steps);
       ++index) {
    Peak peak = find_peak(record(index), g_factor());
    // The Courant number is convex in the wind, so between two records it is below the line that joins
    // theirs.
    const double reached =
        (static_cast<double>(steps) - winds[index - 1].time) / (winds[index].time - winds[index - 1].time);
    if (reached < 1) peak.courant = before + reached * (peak.courant - before);
    before = peak.courant;
    if (peak.courant > highest.courant) highest = peak;
  }
  return highest;
}

template <class Real>
void Winds<Real>::divide_steps(std::int64_t substeps) {
  if (substeps != substeps_) loaded_ = {};
  substeps_ = substeps;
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
