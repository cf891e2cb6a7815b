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
  Planner(Plan& plan, const TileSteps& work)
      : plan_(plan),
        work_(work),
        scheme_(work.scheme),
        dimensions_(work.dimensions),
        g_factor_(work.has_g_factor ? 1 + dimensions_ : Stage::none) {}

  int step(int start) {
    Faces courant{1, 2, 3};
    int psi = donate(start, courant);
    for (int pass = 2; pass <= scheme_.passes(); ++pass) {
      const bool is_last = pass == scheme_.passes();
      const int flags = antidiffusion_flags(work_, pass);
      const bool is_flux = (flags & (giving_flux | with_infinite_gauge)) != 0;
      courant = antidiffuse(start, psi, courant, flags);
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

  /// The first pass. Only it reads the background: the later ones carry nothing through an open edge.
  int donate(int psi, const Faces& courant) {
    const int result = advance(stage_donor, psi, courant);
    Stage& stage = plan_.stages.back();
    if (scheme_.mixing_ratio) stage.flags |= of_mixing_ratio;
    if (work_.has_background) {
      stage.flags |= with_background;
      use(stage, in_first, plan_.buffers - 1, neighbours);
    }
    return result;
  }

  /// Of psi at the start of the step, which takes no wider halo.
  int measure_roughness(int start) {
    Stage stage{.kind = stage_roughness};
    use(stage, in_psi, start, neighbours);
    return add(stage);
  }

  Faces antidiffuse(int start, int psi, const Faces& courant, int flags) {
    Stage stage{.kind = stage_antidiffuse, .flags = flags};
    if ((flags & with_damping) != 0) use(stage, in_first, measure_roughness(start), point);
    use(stage, in_psi, psi, point);
    use_faces(stage, courant, point);
    use(stage, in_g_factor, g_factor_, point);
    for (int axis = 0; axis < dimensions_; ++axis)
      stage.reaches[axis] = reaches_of_antidiffusion(axis, flags);
    const int first = add(stage);
    return on_faces([&](int axis) { return first + axis; });
  }

  [[nodiscard]] std::array<Reach, stage_inputs> reaches_of_antidiffusion(int axis, int flags) const {
    std::array<Reach, stage_inputs> reaches{};
    reaches[in_psi].below[axis] = reaches[in_g_factor].below[axis] = reaches[in_first].below[axis] = 1;
    if ((flags & (with_divergence | with_damping)) != 0)
      reaches[in_face + axis].below[axis] = reaches[in_face + axis].above[axis] = 1;
    for (int across = 0; across < dimensions_; ++across) {
      if (across == axis) continue;
      reaches[in_psi].below[across] = reaches[in_psi].above[across] = 1;
      reaches[in_face + across].below[axis] = reaches[in_face + across].above[across] = 1;
    }
    return reaches;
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
  const TileSteps& work_;
  Scheme scheme_;
  int dimensions_;
  int g_factor_;
};

}  // namespace

int antidiffusion_flags(const TileSteps& work, int pass) {
  const Scheme& scheme = work.scheme;
  const int slopes = scheme.infinite_gauge ? with_infinite_gauge : with_variable_sign;
  if (scheme.divergent_flow && scheme.mixing_ratio && pass == 2)
    return slopes | of_mixing_ratio | with_damping;
  const int divergent = scheme.divergent_flow && !scheme.mixing_ratio ? with_divergence : 0;
  if (scheme.infinite_gauge)
    return slopes | divergent | (divergent != 0 && scheme.is_damped ? with_damping : 0);
  // The last pass needs only the flux, which the common variants give at once.
  if (pass < scheme.passes() || work.has_g_factor) return slopes | divergent;
  // |psi| is right for any tracer, so only the fastest variant has a second loop without it.
  return giving_flux | divergent | (scheme.variable_sign || divergent != 0 ? slopes : 0);
}

Plan::Plan(const TileSteps& work) : buffers(work.inputs()), margins(buffers) {
  Planner planner(*this, work);
  int psi = 0;
  for (int step = 0; step < work.steps; ++step) psi = planner.step(psi);
  // The stage whose result replaces the tracer must not read the tracer's neighbours.
  if (stages.size() == 1 && !work.has_twin) planner.copy(psi);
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
