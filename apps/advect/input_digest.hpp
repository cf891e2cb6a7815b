#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>

#include "apps/advect/solve.hpp"
#include "runtime/fingerprint.hpp"
#include "runtime/tiled_grid.hpp"

namespace triga::advect {

/// Takes the checksums of a problem's arrays while they are loaded, if the run keeps checkpoints.
class InputDigest {
 public:
  InputDigest(Problem problem, const TiledGrid& grid);
  /// Its problem's arrays refer to it.
  InputDigest(const InputDigest&) = delete;
  InputDigest& operator=(const InputDigest&) = delete;

  /// The one to read from.
  [[nodiscard]] const Problem& problem() const { return problem_; }
  /// Collective. The facts of the input. Call it once, when every array that the run uses has been read.
  Fingerprint finish(std::int64_t steps);

 private:
  Problem problem_;
  Ranks& ranks_;
  Box share_;
  bool is_watching_;
  std::mutex mutex_;
  /// Of the slabs that begin in this rank's share: by group, and then by array and first cell.
  std::map<std::string, std::map<std::array<std::int64_t, 4>, std::uint64_t>> checksums_;
};

/// The same facts, for which this rank reads all of every array.
Fingerprint digest_input(Problem problem, std::int64_t steps);

/// `print`, with the facts of the options that change the result.
Fingerprint with_options(Fingerprint print, const Options& options, bool has_snapshots);

/// `print`, with the tracers' forms and inflows.
Fingerprint with_forms(Fingerprint print, const Problem& problem);

}  // namespace triga::advect
