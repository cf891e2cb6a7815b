#pragma once

#include <vector>

#include "apps/advect/readers/start.hpp"

namespace triga::advect {

/// The records of the winds that a run blows with.
struct WindRecords {
  struct Record {
    std::array<WindMap, 2> maps;
    /// In steps from the start.
    double time = 0;
    bool has_missing_values = false;
  };

  std::vector<Record> records;
  /// For each cell, row by row: whether its wind is missing in all of them, and whether it is missing or 0.
  std::vector<bool> is_missing;
  std::vector<bool> is_calm;
};

/// Reads the records from `start` to the end of the run, and leaves out those that are wholly missing. Throws
/// `InputError` for a gap in time that is too long to interpolate across.
WindRecords choose_records(const WindSeries& winds, const Surface& surface, const Start& start,
                           const ReadOptions& options);

}  // namespace triga::advect
