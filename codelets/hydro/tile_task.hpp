#pragma once

#include <algorithm>
#include <limits>

#include "codelets/hydro/constants.hpp"
#include "runtime/error.hpp"
#include "runtime/kernel/instruction_set.hpp"
#include "runtime/launcher.hpp"

// What the Lagrangian step and the remap share on a core.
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

template <auto Body>
struct ItemLoop;

template <class... Parameters, void (*Body)(int, Parameters...)>
struct ItemLoop<Body> {
  [[gnu::always_inline]] static inline void run(int items, Parameters... arguments) {
#ifndef __clang__
#pragma GCC ivdep
#endif
    for (int item = 0; item < items; ++item) Body(item, arguments...);
  }
};

/// Runs `Body` for independent items, with this processor's vectors.
template <auto Body, class... Values>
void for_items(std::int32_t items, Values... values) {
  if (items > 0) Multiversioned<ItemLoop<Body>::run>::call(items, values...);
}

/// A running task. Its loops go over the span of memory from a box's first cell to its last, and what they
/// compute between the box's rows is never used.
class CoreTask {
 protected:
  CoreTask(const TileCycle& work, const Launch& launch, Launcher& launcher)
      : work_(work),
        scheme_(work.scheme),
        tile_(lay_out_tile(work.cells, 3, scheme_.halo())),
        mesh_(Box::of(scheme_.zones)),
        launcher_(launcher),
        state_(launch.arguments[0].as<const double*>()),
        next_(launch.arguments[1].as<double*>()),
        survey_(launch.arguments[2].as<double*>() + survey_numbers * work.first_row) {}

  [[nodiscard]] std::int32_t first_of(const Box& box) const { return narrow(tile_.layout(box.first())); }
  [[nodiscard]] std::int32_t exact_span_of(const Box& box) const {
    if (box.empty()) return 0;
    return narrow(tile_.layout({box[0].end - 1, box[1].end - 1, box[2].end - 1}) + 1 - first_of(box));
  }
  [[nodiscard]] std::int32_t span_of(const Box& box) const {
    return narrow(divide_up(exact_span_of(box), vector_length) * vector_length);
  }

  /// Calls `visit(numbers, found)` for each row of `zones`, with its part of `numbers` and of the survey.
  template <class Visit>
  void for_rows(Box zones, const double* numbers, Visit visit) const {
    if (zones.empty()) return;
    const Box all = work_.zones();
    zones[2].end = zones[2].begin + 1;
    for_each_cell(zones, [&](Index3 row) {
      visit(numbers + (tile_.layout(row) - first_of(zones)),
            survey_ + survey_numbers * (Layout::dense(all)(row) / all[2].size()));
    });
  }

  /// Finds the largest rate in each row, and where it is. With `keeps`, a larger one in the survey stays.
  void survey(const Box& zones, const double* first_rate, bool keeps) const {
    const auto first_place = static_cast<int>(zones[2].begin - tile_.cells[2].begin);
    for_rows(zones, first_rate, [&](const double* rates, double* found) {
      Peak peak =
          keeps ? Peak{found[largest_rate], static_cast<int>(found[largest_rate_place])} : Peak{-1, 0};
      for (int zone = 0; zone < zones[2].size(); ++zone)
        peak = peak_with(peak, rates[zone], first_place + zone);
      found[largest_rate] = peak.rate;
      found[largest_rate_place] = peak.place;
    });
  }

  // NOLINTBEGIN(readability-identifier-naming): private but to the two kinds of task
  const TileCycle& work_;
  const Scheme& scheme_;
  GridTile tile_;
  Box mesh_;
  Launcher& launcher_;
  const double* state_;
  double* next_;
  double* survey_;
  double* scratch_ = nullptr;
  std::int32_t size_ = narrow(tile_.size);
  std::int32_t plane_ = tile_.stride(0);
  std::int32_t row_ = tile_.stride(1);
  // NOLINTEND(readability-identifier-naming)
};

}  // namespace triga::hydro
