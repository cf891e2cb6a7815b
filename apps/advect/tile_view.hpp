#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "runtime/engine/host_batch.hpp"
#include "runtime/grid_field.hpp"

namespace triga::advect {

/// Reads a tile of a field, which is 1 everywhere if it is absent.
template <class Real>
struct TileView {
  const Real* values = nullptr;

  double operator[](std::int64_t element) const { return values != nullptr ? values[element] : 1; }
};

/// Calls `visit(tile, a view of each field)` in a task for each of this rank's tiles, and waits as
/// `HostBatch` does. Any field but the first may be null.
template <class Real, std::size_t Count, class Visit>
void visit_tiles(const std::array<const GridField<Real>*, Count>& fields, const Visit& visit) {
  const TiledGrid& grid = fields[0]->grid();
  HostBatch::run(grid.runtime(), [&](HostBatch& batch) {
    for (std::size_t tile = 0; tile < grid.tiles().size(); ++tile) {
      std::vector<Operand> operands;
      for (const GridField<Real>* field : fields) {
        if (field != nullptr) operands.emplace_back(read((*field)[tile]));
      }
      batch.submit_with(std::move(operands), [&, tile](const Launch& launch) {
        std::array<TileView<Real>, Count> views{};
        auto argument = launch.arguments.begin();
        for (std::size_t index = 0; index < Count; ++index) {
          if (fields[index] != nullptr) views[index].values = argument++->template as<const Real*>();
        }
        visit(grid.tiles()[tile], views);
      });
    }
  });
}

}  // namespace triga::advect
