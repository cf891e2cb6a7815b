#pragma once

#include <vector>

#include "runtime/grid_rounds.hpp"

namespace triga::hydro {

/// The zone that allows the shortest step, whose inverse is `rate`.
struct Limit {
  double rate = -1;
  Index3 zone{};
  /// Holds the distorted zones, if the cycle has looked for them.
  Box distorted{};

  /// Among equals the first zone wins, whatever the tiles.
  void include(const Limit& other);
};

/// Where a cycle's tasks report on each row of this rank's zones.
class Survey {
 public:
  /// With `is_shared`, cores write their parts of one buffer, and the host then has only one to wait for.
  Survey(const TiledGrid& grid, const Index3& zones, bool is_shared);

  [[nodiscard]] Operand operand_for(std::size_t tile) const;
  [[nodiscard]] std::int64_t first_row(std::size_t tile) const { return tiles_[tile].first_row; }
  /// Starts bringing it to the host, once the tasks so far have run.
  void fetch(GridRounds<double>& rounds) const;
  /// Waits for those tasks.
  [[nodiscard]] Limit read_limit(bool has_inspected) const;

 private:
  struct Part {
    Box zones;
    std::int64_t first_row = 0;
  };

  bool is_shared_;
  std::vector<Part> tiles_;
  std::vector<Buffer<double>> buffers_;
};

}  // namespace triga::hydro
