#include "codelets/advect/plan.hpp"

#include <algorithm>

namespace triga::advect {
namespace {

using Faces = std::array<int, 3>;

constexpr Reach point{};
constexpr Reach neighbours{{1, 1, 1}, {1, 1, 1}};
constexpr Reach both_sides{{1, 0, 0}, {}};

/// Writes MPDATA down as stages. Each function returns the fields that hold its result.
class Planner {
 public:
  Planner(Plan& plan, const Scheme& scheme, int dimensions, bool has_g_factor)
      : plan_(plan),
        scheme_(scheme),
        dimensions_(dimensions),
        g_factor_(has_g_factor ? 1 + dimensions : Stage::none) {}

  int step(int start) {
    const int passes = scheme_.infinite_gauge ? std::min(scheme_.iterations, 2) : scheme_.iterations;
    Faces courant{1, 2, 3};
    int psi = advance(stage_donor, start, courant);
    for (int pass = 2; pass <= passes; ++pass) {
      const bool is_last = pass == passes;
      // The last pass needs only the flux, which the common variants give at once.
      const bool direct = is_last && !scheme_.infinite_gauge && !scheme_.divergent_flow &&
                          !scheme_.has_huge_values && g_factor_ == Stage::none;
      const bool is_flux = direct || scheme_.infinite_gauge;
      courant = antidiffuse(psi, courant, direct);
      if (!scheme_.nonoscillatory) {
        psi = advance(is_flux ? stage_apply : stage_donor, psi, courant);
        continue;
      }
      const Faces flux = is_flux ? courant : on_faces([&](int axis) { return carry(axis, psi, courant); });
      const int bounds = bound(start, psi, flux);
      if (!is_last) courant = on_faces([&](int axis) { return carry(axis, psi, courant, bounds); });
      psi = is_last ? advance(stage_apply_limited, psi, flux, bounds) : advance(stage_donor, psi, courant);
    }
    return psi;
  }

  int copy(int psi) {
    Stage stage{.kind = stage_copy};
    use(stage, in_psi, psi, point);
    return add(stage);
  }

 private:
  template <class Make>
  Faces on_faces(Make make) const {
    Faces faces{};
    for (int axis = 0; axis < dimensions_; ++axis) faces[axis] = make(axis);
    return faces;
  }

  [[nodiscard]] Stage on_face(StageKind kind, int axis) const {
    Stage stage{.kind = kind};
    std::rotate(stage.axes.begin(), stage.axes.begin() + axis, stage.axes.begin() + dimensions_);
    return stage;
  }

  /// `reach` is along the stage's axes.
  void use(Stage& stage, int input, int field, const Reach& reach) const {
    stage.inputs[input] = field;
    if (input == in_g_factor && field != Stage::none) stage.flags |= with_g_factor;
    for (int axis = 0; axis < dimensions_; ++axis) {
      stage.reaches[0][input].below[stage.axes[axis]] = reach.below[axis];
      stage.reaches[0][input].above[stage.axes[axis]] = reach.above[axis];
    }
  }

  /// Both faces of each cell within `cells`, along the stage's axes.
  void use_faces(Stage& stage, const Faces& faces, const Reach& cells) const {
    for (int axis = 0; axis < dimensions_; ++axis) {
      Reach reach = cells;
      ++reach.above[axis];
      use(stage, in_face + axis, faces[stage.axes[axis]], reach);
    }
  }

  int add(Stage stage) {
    const int results = count_results(stage.kind, dimensions_);
    stage.result = static_cast<int>(plan_.margins.size());
    stage.last_result = stage.result + results - 1;
    plan_.margins.resize(plan_.margins.size() + results);
    return plan_.stages.emplace_back(stage).result;
  }

  int advance(StageKind kind, int psi, const Faces& faces, int bounds = Stage::none) {
    Stage stage{.kind = kind, .gives_psi = true};
    use(stage, in_psi, psi, kind == stage_donor ? neighbours : point);
    use_faces(stage, faces, point);
    use(stage, in_g_factor, g_factor_, point);
    if (bounds != Stage::none) {
      use(stage, in_first, bounds, neighbours);
      use(stage, in_second, bounds + 1, neighbours);
    }
    return add(stage);
  }

  Faces antidiffuse(int psi, const Faces& courant, bool as_flux) {
    const int gauge = scheme_.infinite_gauge ? with_infinite_gauge : 0;
    Stage stage{.kind = stage_antidiffuse};
    stage.flags =
        gauge != 0 ? gauge : (scheme_.variable_sign ? with_variable_sign : 0) | (as_flux ? giving_flux : 0);
    use(stage, in_psi, psi, point);
    use_faces(stage, courant, point);
    use(stage, in_g_factor, g_factor_, point);
    for (int axis = 0; axis < dimensions_; ++axis) stage.reaches[axis] = reaches_of_antidiffusion(axis);
    const int first = add(stage);
    return on_faces([&](int axis) {
      return scheme_.divergent_flow ? diverge(axis, psi, courant, first + axis, gauge) : first + axis;
    });
  }

  [[nodiscard]] std::array<Reach, stage_inputs> reaches_of_antidiffusion(int axis) const {
    std::array<Reach, stage_inputs> reaches{};
    reaches[in_psi].below[axis] = reaches[in_g_factor].below[axis] = 1;
    for (int across = 0; across < dimensions_; ++across) {
      if (across == axis) continue;
      reaches[in_psi].below[across] = reaches[in_psi].above[across] = 1;
      reaches[in_face + across].below[axis] = reaches[in_face + across].above[across] = 1;
    }
    return reaches;
  }

  int diverge(int axis, int psi, const Faces& courant, int plain, int gauge) {
    Stage stage = on_face(stage_divergence, axis);
    stage.flags = gauge;
    use(stage, in_psi, psi, both_sides);
    use_faces(stage, courant, both_sides);
    use(stage, in_g_factor, g_factor_, both_sides);
    use(stage, in_first, plain, point);
    return add(stage);
  }

  /// The flux, or with `bounds` the limited Courant number.
  int carry(int axis, int psi, const Faces& courant, int bounds = Stage::none) {
    Stage stage = on_face(bounds == Stage::none ? stage_flux : stage_limit, axis);
    use(stage, in_psi, psi, both_sides);
    use(stage, in_face, courant[axis], point);
    if (bounds != Stage::none) {
      stage.flags = scheme_.variable_sign ? with_variable_sign : 0;
      use(stage, in_first, bounds, both_sides);
      use(stage, in_second, bounds + 1, both_sides);
    }
    return add(stage);
  }

  int bound(int start, int psi, const Faces& flux) {
    Stage stage{.kind = stage_bounds};
    use(stage, in_psi, psi, neighbours);
    use(stage, in_first, start, neighbours);
    use_faces(stage, flux, point);
    use(stage, in_g_factor, g_factor_, point);
    stage.reaches[1] = stage.reaches[0];
    return add(stage);
  }

  Plan& plan_;
  Scheme scheme_;
  int dimensions_;
  int g_factor_;
};

}  // namespace

void Reach::cover(const Reach& from, const Reach& further) {
  for (int axis = 0; axis < 3; ++axis) {
    below[axis] = std::max(below[axis], from.below[axis] + further.below[axis]);
    above[axis] = std::max(above[axis], from.above[axis] + further.above[axis]);
  }
}

Plan::Plan(const Scheme& scheme, int dimensions, bool has_g_factor, int steps)
    : buffers(1 + dimensions + (has_g_factor ? 1 : 0)), margins(buffers) {
  Planner planner(*this, scheme, dimensions, has_g_factor);
  int psi = 0;
  for (int step = 0; step < steps; ++step) psi = planner.step(psi);
  // The result replaces the tracer, so the stage that gives it must not read the tracer's neighbours.
  if (stages.size() == 1) planner.copy(psi);
  stages.back().gives_psi = false;

  for (auto stage = stages.rbegin(); stage != stages.rend(); ++stage) {
    for (int result = stage->result; result <= stage->last_result; ++result) {
      for (int input = 0; input < stage_inputs; ++input) {
        if (stage->inputs[input] != Stage::none)
          margins[stage->inputs[input]].cover(margins[result], stage->reaches[result - stage->result][input]);
      }
    }
  }
}

Box Plan::region(const Stage& stage, Index3 tile_shape) const {
  Reach margin;
  for (int result = stage.result; result <= stage.last_result; ++result) margin.cover(margins[result], point);
  Box box;
  for (int axis = 0; axis < 3; ++axis)
    box[axis] = {-margin.below[axis], tile_shape[axis] + margin.above[axis]};
  return box;
}

int Plan::halo() const {
  int widest = 0;
  for (const Reach& margin : margins)
    widest = std::max({widest, std::ranges::max(margin.below), std::ranges::max(margin.above)});
  return widest;
}

}  // namespace triga::advect
