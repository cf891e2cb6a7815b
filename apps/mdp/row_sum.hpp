#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>

// Inline, since these run for every row of a model.
namespace triga::mdp {

inline constexpr double unit_roundoff = std::numeric_limits<double>::epsilon() / 2;

/// The sum of some probabilities less 1, free of the sum's own rounding: their leading parts add up exactly
/// (Rump, Ogita and Oishi, SIAM J. Sci. Comput. 31, 2008).
inline double excess_of(std::span<const double> row) {
  const auto add = [](double probability, double& leading, double& trailing) {
    const double lead = (probability + 2) - 2;
    leading += lead;
    trailing += probability - lead;
  };
  double leading = -1;
  double trailing = 0;
  if (constexpr std::size_t lanes = 8; row.size() >= 2 * lanes) {
    std::array<double, lanes> leads{};
    std::array<double, lanes> trails{};
    for (; row.size() >= lanes; row = row.subspan(lanes)) {
      for (std::size_t lane = 0; lane < lanes; ++lane) add(row[lane], leads[lane], trails[lane]);
    }
    for (const double lead : leads) leading += lead;
    for (const double trail : trails) trailing += trail;
  }
  for (const double probability : row) add(probability, leading, trailing);
  return leading + trailing;
}

/// Whether dividing a row by its sum would bring that nearer to 1. A row of zeros stops a run, and stays.
inline bool needs_normalising(double excess, std::int64_t length) {
  return excess != -1 && std::abs(excess) > static_cast<double>(length + 2) * unit_roundoff;
}

/// What normalising a row adds to a sum that its probabilities have weighted.
inline double correction_of(double weighted, double excess, std::int64_t length) {
  return needs_normalising(excess, length) && std::isfinite(weighted) ? -weighted * excess / (1 + excess) : 0;
}

inline double correction_of(double weighted, std::span<const double> row) {
  return weighted == 0 ? 0 : correction_of(weighted, excess_of(row), std::ssize(row));
}

}  // namespace triga::mdp
