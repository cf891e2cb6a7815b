#include "apps/advect/readers/surface.hpp"

#include <cmath>
#include <utility>

namespace triga::advect {

Surface::Surface(SurfaceAxes axes, std::optional<GridMapping> mapping, std::vector<Place> centres)
    : axes_(std::move(axes)), mapping_(std::move(mapping)), earth_(mapping_ ? mapping_->earth : Ellipsoid{}) {
  if (mapping_ && mapping_->locate) {
    curvilinear_ = std::make_shared<CurvilinearMetrics>(axes_, earth_, mapping_->locate);
  } else if (!centres.empty()) {
    curvilinear_ = std::make_shared<CurvilinearMetrics>(axes_, earth_, std::move(centres));
  }
  // Moving the pole changes no sizes.
  if (curvilinear_ && !is_in_degrees()) {
    metrics_ = curvilinear_;
    axes_[1].is_closed = curvilinear_->is_closed();
  } else {
    metrics_ = std::make_shared<RectilinearMetrics>(axes_, earth_);
  }
}

Place Surface::place(Index3 cell) const {
  if (curvilinear_) return curvilinear_->place(cell);
  return {axes_[0].centres[cell[0]], axes_[1].centres[cell[1]] + (mapping_ ? mapping_->prime_meridian : 0)};
}

bool Surface::has(Index3 cell) const {
  return !curvilinear_ || (metrics_->area(cell) > 0 && !std::isnan(curvilinear_->directions(cell)[0][0]));
}

}  // namespace triga::advect
