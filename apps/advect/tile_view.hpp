#pragma once

#include <cstdint>
#include <optional>

#include "runtime/grid_field.hpp"

namespace triga::advect {

/// Reads a tile of a field, which is 1 everywhere if it is absent.
template <class Real>
class TileView {
 public:
  TileView(const GridField<Real>* field, std::size_t tile) {
    if (field != nullptr) values_ = view_.emplace(read((*field)[tile])).span().data();
  }

  double operator[](std::int64_t element) const { return values_ != nullptr ? values_[element] : 1; }

 private:
  std::optional<HostView<Real, Access::read>> view_;
  const Real* values_ = nullptr;
};

}  // namespace triga::advect
