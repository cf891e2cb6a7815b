#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "runtime/checkpoint.hpp"
#include "runtime/checkpoint/checkpoint_directory.hpp"
#include "runtime/checkpoint/checkpoint_parts.hpp"

namespace triga::detail {

/// A checkpoint exists once this is on disk, which is after all its parts.
struct Manifest {
  /// What the names of the files that were written for it begin with.
  std::string stem;
  std::int64_t position = 0;
  std::vector<std::string> state_parts;
  /// Those of earlier checkpoints too.
  std::vector<std::string> history_parts;
  /// Set if an earlier release wrote it with other defaults, together with what that changes.
  std::optional<Fingerprint> earlier_problem;
  std::string change;
};

/// The files of a run's checkpoints. It keeps the newest two, and touches no file of another name.
class Manifests {
 public:
  struct Found {
    Manifest manifest;
    PartReader parts;
  };

  /// Collective. Keeps other runs out.
  Manifests(std::filesystem::path path, const CheckpointedRun& run, Ranks& ranks);

  /// Collective. The newest sound one. Throws `InputError` if that is of another problem.
  std::optional<Found> find();
  /// For the next checkpoint. It is the same on every rank, and unlike any other run's.
  std::string next_stem();
  /// For any one thread of rank 0. Makes the checkpoint count, and removes those before the last.
  void publish(const Manifest& manifest);

  [[nodiscard]] const std::filesystem::path& path() const { return directory_.path(); }

 private:
  /// Nothing if it is damaged, and then `damage` says how.
  std::optional<Manifest> read_manifest(const std::string& stem, std::string& damage) const;
  /// Removes the files up to the number `last` that neither `newest` nor the one with the stem `other` needs.
  void prune(const Manifest& newest, const std::string& other, std::int64_t last) const;

  const CheckpointedRun& run_;
  Ranks& ranks_;
  CheckpointDirectory directory_;
  std::int64_t last_number_ = 0;
  std::string newest_stem_;
};

}  // namespace triga::detail
