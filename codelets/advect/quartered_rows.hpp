#pragma once

// The stages of stages.hpp for two passes in 2D, with the same bits, on rows that are cut into four quarters
// and interleaved: vector i holds cell i of each quarter. A cell's neighbour in its row is then in the same
// lane of the next vector, so a loop keeps what it shares with the last cell in registers (Henretty and
// others, Compiler Construction 2011). These need AVX2.

#include <cstdint>

namespace triga::advect::quartered {

inline constexpr std::int64_t lanes = 4;
/// The cells that a row has to spare before its first, and after its last.
inline constexpr std::int64_t margin = 2 * lanes;

/// A row and those on either side of it. Their fields follow one another.
struct Around {
  const double* below;
  const double* here;
  const double* above;
};

/// Loops over rows of `cells` cells, a multiple of 16, whose fields are `pitch` apart. The caller joins
/// each row of psi that they give. `x` runs along a row and `y` across.
struct RowLoops {
  std::int64_t cells;
  std::int64_t pitch;
  bool variable_sign;

  void interleave(const double* plain, double* row) const;
  void separate(const double* row, double* plain) const;
  /// Joins the quarters: the last cell of one goes before the first of the next, and the other way round.
  void join(double* row) const;

  /// A row of winds has the Courant numbers on the lower y and x faces. This gives the four factors that they
  /// alone decide, for the upper faces.
  void weigh_winds(const double* winds, const double* winds_above, double* weights) const;
  void donate(Around psi, const double* winds, const double* winds_above, double* result) const;
  /// The whole second pass. `flux` holds that through the row's lower y faces, and is left with the upper.
  void correct(Around psi, const double* weights, double* flux, double* result) const;

  /// For the limiter: the fluxes through the upper y and x faces.
  void find_fluxes(Around psi, const double* weights, double* fluxes) const;
  /// The shares that each cell may gain and lose.
  void bound(Around psi, Around start, const double* fluxes_below, const double* fluxes,
             double* bounds) const;
  void correct_within(const double* psi, const double* fluxes, const double* bounds,
                      const double* bounds_above, double* flux, double* result) const;
};

}  // namespace triga::advect::quartered
