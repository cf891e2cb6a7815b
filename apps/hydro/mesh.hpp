#pragma once

#include <array>
#include <memory>

#include "apps/hydro/problem.hpp"
#include "runtime/grid_field.hpp"

namespace triga::hydro {

constexpr Box cube_at(const Index3& first, std::int64_t side) {
  return {{{{first[0], first[0] + side}, {first[1], first[1] + side}, {first[2], first[2] + side}}}};
}

/// A problem's mesh on the tiled grid. The grid's axes are the problem's, turned so that the last, along
/// which kernels vectorise, is not a short one.
class Mesh {
 public:
  /// Collective. Throws `Error` if there is no room for `states` copies of the state.
  Mesh(Runtime& runtime, const Problem& problem, int states);

  [[nodiscard]] const Problem& problem() const { return problem_; }
  [[nodiscard]] const Scheme& scheme() const { return scheme_; }
  [[nodiscard]] const TiledGrid& grid() const { return *grid_; }
  [[nodiscard]] TiledGrid& grid() { return *grid_; }

  /// Collective. Turns a Lagrangian mesh into an ALE one, whose halos are wider. That takes a new grid, to
  /// which `state` moves; it must be the only field on the old one.
  void allow_relaxation(GridField<double>& state);

  template <class T>
  [[nodiscard]] std::array<T, 3> to_grid(const std::array<T, 3>& along) const {
    return {along[turn_], along[(turn_ + 1) % 3], along[(turn_ + 2) % 3]};
  }

  template <class T>
  [[nodiscard]] std::array<T, 3> to_problem(const std::array<T, 3>& along) const {
    return to_grid(to_grid(along));
  }

 private:
  [[nodiscard]] Scheme make_scheme() const;

  const Problem& problem_;
  int turn_;
  Scheme scheme_;
  std::unique_ptr<TiledGrid> grid_;
};

/// Has the workers free a field's memory, which takes as long as a cycle's arithmetic. It does not wait.
void discard(GridField<double> field);

}  // namespace triga::hydro
