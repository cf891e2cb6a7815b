#pragma once

#include <algorithm>
#include <limits>

#include "codelets/hydro/cycle.hpp"
#include "codelets/hydro/lagrange.hpp"
#include "runtime/error.hpp"
#include "runtime/launcher.hpp"

// What the Lagrangian step and the remap share.
namespace triga::hydro {

/// Loops are rounded up to whole vectors, into cells that are not needed or are written later.
inline constexpr std::int64_t vector_length = 8;

inline std::int32_t narrow(std::int64_t number) {
  if (number > std::numeric_limits<std::int32_t>::max())
    throw InputError("the tiles are too large; give a smaller tile size");
  return static_cast<std::int32_t>(number);
}

inline Box planes_of(Box box, IndexRange planes) {
  box[0] = {std::max(box[0].begin, planes.begin), std::min(box[0].end, planes.end)};
  return box;
}

/// A running task. Its kernels go over the span of memory from a box's first cell to its last, and what they
/// compute between the box's rows is never used.
class TileTask {
 protected:
  TileTask(const TileCycle& work, const Launch& launch, Launcher& launcher)
      : work_(work),
        scheme_(work.scheme),
        tile_(lay_out_tile(work.cells, 3, scheme_.halo())),
        mesh_(Box::of(scheme_.zones)),
        launcher_(launcher),
        state_(launch.arguments[0]),
        next_(launch.arguments[1]),
        survey_(launch.arguments[2]) {}

  [[nodiscard]] double open(int axis) const { return scheme_.is_flat(axis) ? 0 : 1; }
  [[nodiscard]] std::int32_t first_of(const Box& box) const { return narrow(tile_.layout(box.first())); }
  [[nodiscard]] std::int32_t exact_span_of(const Box& box) const {
    if (box.empty()) return 0;
    return narrow(tile_.layout({box[0].end - 1, box[1].end - 1, box[2].end - 1}) + 1 - first_of(box));
  }
  [[nodiscard]] std::int32_t span_of(const Box& box) const {
    return narrow(divide_up(exact_span_of(box), vector_length) * vector_length);
  }

  /// Starts a kernel whose items are the rows of `zones`, with a number for each zone from `first` on.
  template <class Kernel, class... Rest>
  void survey(const Kernel& kernel, const Box& zones, std::int32_t first, Rest... rest) {
    if (zones.empty()) return;
    const Box all = work_.zones();
    launcher_.start(kernel, narrow(zones[0].size() * zones[1].size()), scratch_, survey_, first, plane_, row_,
                    narrow(zones[1].size()), narrow(zones[2].size()),
                    narrow(Layout::dense(all)(zones.first()) / all[2].size()), narrow(all[1].size()),
                    rest...);
  }

  // NOLINTBEGIN(readability-identifier-naming): private but to the two kinds of task
  const TileCycle& work_;
  const Scheme& scheme_;
  GridTile tile_;
  Box mesh_;
  Launcher& launcher_;
  Argument state_;
  Argument next_;
  Argument survey_;
  Argument scratch_;
  std::int32_t size_ = narrow(tile_.size);
  std::int32_t plane_ = tile_.stride(0);
  std::int32_t row_ = tile_.stride(1);
  // NOLINTEND(readability-identifier-naming)
};

}  // namespace triga::hydro
