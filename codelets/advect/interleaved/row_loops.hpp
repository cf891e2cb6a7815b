#pragma once

// The stages of stages.hpp for two passes in 2D, with the same bits, on rows that are cut into as many parts
// as a vector has lanes, and interleaved: vector i holds cell i of each part. A cell's neighbour in its row
// is then in the same lane of the next vector, so a loop keeps what it shares with the last cell in registers
// (Henretty and others, Compiler Construction 2011).

#include <cstdint>
#include <memory>

namespace triga::advect::interleaved {

inline constexpr std::int64_t most_lanes = 8;
/// The cells that a row has to spare before its first, and after its last.
inline constexpr std::int64_t margin = most_lanes;

/// A row and those on either side of it. Their fields follow one another.
struct Around {
  const double* below;
  const double* here;
  const double* above;
};

struct RowShape {
  /// A multiple of `most_lanes`, and at least its square.
  std::int64_t cells;
  /// From one field of a row to the next.
  std::int64_t pitch;
  /// The `StageFlag`s of the antidiffusion.
  int flags;
};

/// The caller joins each row of psi that these give. `x` runs along a row and `y` across.
class RowLoops {
 public:
  virtual ~RowLoops() = default;

  [[nodiscard]] virtual std::int64_t parts() const = 0;
  virtual void interleave(const double* plain, double* row) const = 0;
  virtual void separate(const double* row, double* plain) const = 0;
  /// Joins the parts: the last cell of one goes before the first of the next, and the other way round.
  virtual void join(double* row) const = 0;

  /// A row of winds has the Courant numbers on the lower y and x faces. This gives the four factors that they
  /// alone decide, for the upper faces.
  virtual void weigh_winds(const double* winds, const double* winds_above, double* weights) const = 0;
  /// In a divergent wind: the cells' divergence, and the sum of the magnitudes of its terms; joined.
  virtual void find_divergence(const double* winds, const double* winds_above, double* divergence) const = 0;
  /// In place of `weigh_winds` there. It adds each face's term for divergence to the four factors, and
  /// with damping its |C| and the part of that which is damped.
  virtual void weigh_divergent_winds(const double* winds, const double* winds_above, const double* divergence,
                                     const double* divergence_above, double* weights) const = 0;
  /// Joined. With damping, it follows the first pass's psi as the second field of a row.
  virtual void find_roughness(Around psi, double* roughness) const = 0;
  virtual void donate(Around psi, const double* winds, const double* winds_above, double* result) const = 0;
  /// The whole second pass. `flux` holds that through the row's lower y faces, and is left with the upper.
  virtual void correct(Around psi, const double* weights, double* flux, double* result) const = 0;

  /// For the limiter: the fluxes through the upper y and x faces.
  virtual void find_fluxes(Around psi, const double* weights, double* fluxes) const = 0;
  /// The shares that each cell may gain and lose.
  virtual void bound(Around psi, Around start, const double* fluxes_below, const double* fluxes,
                     double* bounds) const = 0;
  virtual void correct_within(const double* psi, const double* fluxes, const double* bounds,
                              const double* bounds_above, double* flux, double* result) const = 0;
};

/// Each needs a processor with those instructions.
std::unique_ptr<RowLoops> avx2_loops(RowShape shape);
std::unique_ptr<RowLoops> avx512_loops(RowShape shape);

}  // namespace triga::advect::interleaved
