#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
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

/// What the two components of a wind point along.
enum class WindAxes : std::uint8_t { earth, grid };

struct ReadOptions {
  std::optional<std::filesystem::path> input;
  /// Empty means `psi` and every `psi_...`; with real winds and none of those, every field on their grid.
  std::vector<std::string> tracers;
  std::vector<Boundary> boundaries;
  /// For every tracer, whatever its file says.
  std::optional<Form> form;
  std::optional<double> inflow;

  /// The rest is for real winds, which `step_seconds` asks for. Without `winds`, they are in `input`.
  std::optional<double> step_seconds;
  /// Without `input`, one of them that holds no wind is the input.
  std::vector<std::filesystem::path> winds;
  std::vector<Release> releases;
  std::optional<std::string> u_name;
  std::optional<std::string> v_name;
  std::optional<WindAxes> wind_axes;
  std::optional<std::int64_t> level;
  /// The index to take along each of these dimensions.
  std::map<std::string, std::int64_t> selections;
  /// The records of the winds and of the tracers at which the run starts. One that is unset follows the
  /// other's date.
  std::optional<std::int64_t> first_record;
  std::optional<std::int64_t> tracer_record;
  /// Whether the first wind blows throughout.
  bool steady = false;
  /// The longest time between two winds that is interpolated across. If unset, the other intervals decide.
  std::optional<double> max_gap_seconds;
  /// Records that the run does not reach are not looked at.
  std::int64_t steps = 0;
  /// Whether this rank is the one that warns of gaps in the data.
  bool warns = true;
  /// Read as release 0.1 did, to recognise its checkpoints.
  bool as_first_released = false;
};

/// Opens the files and checks their shapes; the values are read when the problem is solved. Throws
/// `InputError`.
Problem read_problem(const ReadOptions& options);

/// Gives every tracer the form and inflow that `options` sets. `read_problem` does this itself.
void apply_flags(Problem& problem, const ReadOptions& options);

}  // namespace triga::advect
