#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "apps/advect/problem.hpp"

namespace triga::advect {

/// A round patch of tracer: a cosine bell of height 1.
struct Release {
  double latitude = 0;
  double longitude = 0;
  double radius_km = 0;
};

struct ReadOptions {
  std::optional<std::filesystem::path> input;
  /// Empty means `psi` and every `psi_...`; with real winds and none of those, every field on their grid.
  std::vector<std::string> tracers;
  std::vector<Boundary> boundaries;

  /// The rest is for real winds, which `step_seconds` asks for. Without `winds`, they are in `input`.
  std::optional<double> step_seconds;
  std::vector<std::filesystem::path> winds;
  std::vector<Release> releases;
  std::optional<std::string> u_name;
  std::optional<std::string> v_name;
  std::optional<std::int64_t> level;
  /// The record of the winds at which the run starts, and whether it blows throughout.
  std::int64_t first_record = 0;
  bool steady = false;
  std::int64_t tracer_record = 0;
  /// Records that the run does not reach are not looked at.
  std::int64_t steps = 0;
  /// Whether this rank is the one that warns of gaps in the data.
  bool warns = true;
};

/// Opens the files and checks their shapes; the values are read when the problem is solved. Throws
/// `InputError`.
Problem read_problem(const ReadOptions& options);

}  // namespace triga::advect
