#include "codelets/advect/stage_loops.hpp"

#include "runtime/error.hpp"
#include "runtime/kernel/instruction_set.hpp"
#include "runtime/tiled_grid.hpp"

namespace triga::advect {
namespace {

template <class Real, StageKind Kind, int Dimensions, int Flags>
struct Loops {
  [[gnu::always_inline]] static inline void loop(const Stencil<Real>* inputs, Real* result,
                                                 Real* second_result, std::int64_t blocks) {
#ifndef __clang__
#pragma GCC ivdep
#endif
    for (std::int64_t cell = 0; cell != blocks * GridTile::alignment; ++cell) {
      Real second = 0;
      result[cell] = stage_value(Kind, Dimensions, Flags, inputs, cell, &second);
      if (Kind == stage_bounds) second_result[cell] = second;
    }
  }

  static void baseline(const Stencil<Real>* inputs, Real* result, Real* second_result, std::int64_t blocks) {
    loop(inputs, result, second_result, blocks);
  }
#ifdef __x86_64__
  [[gnu::target("avx2")]] static void avx2(const Stencil<Real>* inputs, Real* result, Real* second_result,
                                           std::int64_t blocks) {
    loop(inputs, result, second_result, blocks);
  }
  [[gnu::target("avx2,avx512f,avx512vl,avx512dq,avx512bw")]] static void avx512(const Stencil<Real>* inputs,
                                                                                Real* result,
                                                                                Real* second_result,
                                                                                std::int64_t blocks) {
    loop(inputs, result, second_result, blocks);
  }
#endif

  static StageLoop<Real> widest() {
#ifdef __x86_64__
    if (instruction_set() == InstructionSet::avx512) return avx512;
    if (instruction_set() == InstructionSet::avx2) return avx2;
#endif
    return baseline;
  }
};

template <class Real, StageKind Kind, int Dimensions, int... Variants>
StageLoop<Real> among(int flags) {
  StageLoop<Real> chosen = nullptr;
  ((chosen = flags == Variants ? Loops<Real, Kind, Dimensions, Variants>::widest() : chosen), ...);
  if (chosen == nullptr) throw Error("a stage of MPDATA has no loop for its variant");
  return chosen;
}

template <class Real, int Dimensions>
StageLoop<Real> in_dimensions(StageKind kind, int flags) {
  constexpr int g = with_g_factor;
  constexpr int gauge = with_infinite_gauge;
  constexpr int sign = with_variable_sign;
  switch (kind) {
    case stage_donor:
      return among<Real, stage_donor, Dimensions, 0, g>(flags);
    case stage_antidiffuse:
      return among<Real, stage_antidiffuse, Dimensions, 0, sign, gauge, giving_flux, giving_flux | sign, g,
                   g | sign, g | gauge>(flags);
    case stage_divergence:
      return among<Real, stage_divergence, Dimensions, 0, gauge, g, g | gauge>(flags);
    case stage_apply:
      return among<Real, stage_apply, Dimensions, 0, g>(flags);
    case stage_bounds:
      return among<Real, stage_bounds, Dimensions, 0, g>(flags);
    case stage_apply_limited:
      return among<Real, stage_apply_limited, Dimensions, 0, g>(flags);
    case stage_flux:
      return among<Real, stage_flux, 1, 0>(flags);
    case stage_limit:
      return among<Real, stage_limit, 1, 0, sign>(flags);
    default:
      return among<Real, stage_copy, 1, 0>(flags);
  }
}

}  // namespace

template <class Real>
StageLoop<Real> stage_loop(StageKind kind, int dimensions, int flags) {
  if (dimensions == 1) return in_dimensions<Real, 1>(kind, flags);
  return dimensions == 2 ? in_dimensions<Real, 2>(kind, flags) : in_dimensions<Real, 3>(kind, flags);
}

template StageLoop<double> stage_loop(StageKind, int, int);
template StageLoop<float> stage_loop(StageKind, int, int);

}  // namespace triga::advect
