#include "codelets/advect/stage_loops.hpp"

#include "runtime/error.hpp"
#include "runtime/kernel/instruction_set.hpp"

namespace triga::advect {
namespace {

#ifdef __clang__
#define TRIGA_INDEPENDENT_CELLS _Pragma("clang loop vectorize(assume_safety)")
#else
#define TRIGA_INDEPENDENT_CELLS _Pragma("GCC ivdep")
#endif

template <class Real>
[[gnu::always_inline]] inline void fetch_block(const Real* first) {
  constexpr int cache_line = 64;
  constexpr int into_second_level = 2;
  for (int cell = 0; cell < block_cells; cell += cache_line / sizeof(Real))
    __builtin_prefetch(first + cell, 0, into_second_level);
}

template <class Real, StageKind Kind, int Dimensions, int Flags>
struct Loops {
  /// Tells the compiler which distances are equal, so that it loads each value once and needs fewer pointers.
  [[gnu::always_inline]] static inline void share_strides(std::array<Stencil<Real>, stage_inputs>& inputs) {
    if (Kind == stage_flux || Kind == stage_limit) return;
    const int row = inputs[in_psi].above[1];
#pragma GCC unroll 8
    for (Stencil<Real>& input : inputs) {
      input.below[1] = -row;
      input.above[1] = row;
      input.below[Dimensions - 1] = -1;
      input.above[Dimensions - 1] = 1;
    }
  }

  [[gnu::always_inline]] static inline void all_results(const StageArrays<Real>& arrays, std::int64_t cells) {
    TRIGA_INDEPENDENT_CELLS
    for (std::int64_t cell = 0; cell != cells; ++cell) {
      Real second = 0;
      // Not `stage_value`: the compiler would copy every stage into each of hundreds of loops, and drop it
      // again.
      if constexpr (Kind == stage_antidiffuse) {
        if constexpr (Dimensions == 2) second = antidiffusive(2, Flags, arrays.inputs.data(), cell, 1);
        arrays.results[0][cell] = antidiffusive(Dimensions, Flags, arrays.inputs.data(), cell, 0);
      } else {
        arrays.results[0][cell] =
            simple_stage_value(Kind, Dimensions, Flags, arrays.inputs.data(), cell, &second);
      }
      if (count_results(Kind, Dimensions) > 1) arrays.results[1][cell] = second;
    }
  }

  template <int Axis>
  [[gnu::always_inline]] static inline void one_axis(const StageArrays<Real>& arrays, std::int64_t cells) {
    for (std::int64_t first = 0; first != cells; first += block_cells) {
      fetch_block(arrays.coming[in_face + Axis] + first);
      if (Axis == 1) fetch_block(arrays.coming[in_psi] + first);
      TRIGA_INDEPENDENT_CELLS
      for (std::int64_t cell = first; cell != first + block_cells; ++cell)
        arrays.results[Axis][cell] = antidiffusive(Dimensions, Flags, arrays.inputs.data(), cell, Axis);
    }
  }

  [[gnu::always_inline]] static inline void loop(const StageArrays<Real>& given, std::int64_t blocks) {
    StageArrays<Real> arrays = given;
    share_strides(arrays.inputs);
    const std::int64_t cells = blocks * block_cells;
    if constexpr (Kind != stage_antidiffuse || Dimensions < 3) {
      all_results(arrays, cells);
    } else {
      // Together the three would run out of registers.
      one_axis<0>(arrays, cells);
      one_axis<1>(arrays, cells);
      one_axis<2>(arrays, cells);
    }
  }
};

template <class Real, StageKind Kind, int Dimensions, int... Variants>
StageLoop<Real> among(int flags) {
  StageLoop<Real> chosen = nullptr;
  ((chosen =
        flags == Variants ? Multiversioned<Loops<Real, Kind, Dimensions, Variants>::loop>::chosen() : chosen),
   ...);
  if (chosen == nullptr) throw Error("a stage of MPDATA has no loop for its variant");
  return chosen;
}

template <class Real, StageKind Kind, int Dimensions, int... Variants>
StageLoop<Real> with_or_without_g(int flags) {
  return among<Real, Kind, Dimensions, Variants..., (Variants | with_g_factor)...>(flags);
}

template <class Real, int Dimensions>
StageLoop<Real> in_dimensions(StageKind kind, int flags) {
  constexpr int gauge = with_infinite_gauge;
  constexpr int sign = with_variable_sign;
  constexpr int divergent = with_divergence;
  constexpr int mixing = of_mixing_ratio | with_damping;
  switch (kind) {
    case stage_donor:
      return with_or_without_g<Real, stage_donor, Dimensions, 0, with_background, of_mixing_ratio,
                               of_mixing_ratio | with_background>(flags);
    case stage_antidiffuse:
      if ((flags & giving_flux) != 0) {
        return among<Real, stage_antidiffuse, Dimensions, giving_flux, giving_flux | sign,
                     giving_flux | sign | divergent>(flags);
      }
      return with_or_without_g<Real, stage_antidiffuse, Dimensions, sign, sign | divergent, sign | mixing,
                               gauge, gauge | divergent, gauge | divergent | with_damping, gauge | mixing>(
          flags);
    case stage_roughness:
      return among<Real, stage_roughness, Dimensions, 0>(flags);
    case stage_apply:
      return with_or_without_g<Real, stage_apply, Dimensions, 0>(flags);
    case stage_bounds:
      return with_or_without_g<Real, stage_bounds, Dimensions, 0>(flags);
    case stage_apply_limited:
      return with_or_without_g<Real, stage_apply_limited, Dimensions, 0>(flags);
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
