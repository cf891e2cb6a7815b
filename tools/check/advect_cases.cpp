#include <bit>
#include <limits>

#include "codelets/advect/auxiliary_kernels.hpp"
#include "codelets/advect/march_kernel.hpp"
#include "codelets/advect/step.hpp"
#include "runtime/grid/grid_kernels.hpp"
#include "tools/check/checker.hpp"
#include "tools/check/host_launcher.hpp"

namespace triga::check {
namespace {

template <class Real>
std::vector<Real> random_field(Checker& checker, std::int64_t size, double centre, double spread) {
  std::vector<Real> field;
  for (const double number : checker.reals(size))
    field.push_back(static_cast<Real>(centre + spread * number));
  return field;
}

/// Compares a core's sweep with the blocks of an accelerator, which run on the host and, if asked, on the
/// device.
template <class Real>
bool steps_agree(Checker& checker, advect::TileSteps work, bool on_device) {
  const advect::Scheme& scheme = work.scheme;
  const int dimensions = work.dimensions;
  work.halo = advect::halo_for(scheme, dimensions, work.steps);
  const auto below = [&](int bound) { return checker.integers(1, bound)[0]; };
  for (int axis = 0; axis < dimensions; ++axis)
    work.shape[axis] = on_device ? 2 + axis : 1 + below(std::array{600, 40, 9}.at(dimensions - 1));
  const GridTile tile = work.tile();
  work.inside = tile.padded;
  work.has_twin = below(2) == 0;
  for (int axis = 0; axis < dimensions; ++axis) {
    if (below(2) == 0) work.inside[axis].begin = -below(2);
    if (below(2) == 0) work.inside[axis].end = work.shape[axis] + below(2);
  }
  // Little shared memory makes many patches and launches.
  const BlockLimits limits{.shared_bytes = std::size_t{6} << (10 + below(5)),
                           .multiprocessors = 1 + below(20)};

  std::vector<std::vector<Real>> fields{
      random_field<Real>(checker, tile.size, scheme.variable_sign ? 0 : 1, 1)};
  for (int axis = 0; axis < dimensions; ++axis)
    fields.push_back(random_field<Real>(checker, tile.size, 0, 0.1));
  if (work.has_g_factor) fields.push_back(random_field<Real>(checker, tile.size, 1, 0.2));
  if (work.has_background) {
    auto& background = fields.emplace_back(random_field<Real>(checker, tile.size, 1, 1));
    for_each_cell(work.inside, [&](Index3 cell) {
      background[tile.layout(cell)] = std::numeric_limits<Real>::quiet_NaN();
    });
  }
  if (work.has_twin) fields.emplace_back(tile.size);
  const auto on_host = [&](auto run) {
    auto copies = fields;
    std::vector<Argument> buffers(copies.size());
    for (std::size_t index = 0; index < copies.size(); ++index)
      buffers[index].bits = std::bit_cast<std::uintptr_t>(copies[index].data());
    HostLauncher launcher(limits);
    run(work, buffers, launcher);
    return copies[work.result_buffer()];
  };
  const std::vector<Real> expected = on_host(advect::run_fused<Real>);
  const auto agrees = [&](std::span<const Real> psi) {
    bool same = true;
    for_each_cell(tile.cells, [&](Index3 cell) {
      const std::int64_t at = tile.layout(cell);
      same &= psi[at] == expected[at] && std::signbit(psi[at]) == std::signbit(expected[at]);
    });
    return same;
  };
  if (!agrees(on_host(advect::run_marching<Real>))) return false;
  if (!on_device) return true;

  std::vector<Buffer<Real>> buffers;
  std::vector<Operand> operands;
  for (const auto& field : fields) {
    const auto& buffer = buffers.emplace_back(checker.runtime().upload<Real>(field));
    operands.push_back(std::ssize(operands) == work.result_buffer() ? Operand(update(buffer))
                                                                    : Operand(read(buffer)));
  }
  advect::append(operands, work);
  checker.runtime().submit(advect::step_codelet<Real>(), tile.cells.size(), operands);
  return agrees(HostView(read(buffers[work.result_buffer()])).span());
}

template <class Real>
void check_steps(Checker& checker) {
  // A simulated device is slow, so it gets a few variants that between them take every branch.
  constexpr std::array on_device{std::pair{1, 0b0101010}, std::pair{2, 0b1011101}, std::pair{2, 0b0000000},
                                 std::pair{3, 0b0011011}};
  bool same = true;
  for (int dimensions = 1; dimensions <= 3; ++dimensions) {
    same &=
        steps_agree<Real>(checker, {.scheme = {.iterations = 1}, .dimensions = dimensions}, dimensions == 1);
    for (int bits = 0; bits < 128; ++bits) {
      const auto has = [&](int bit) { return (bits >> bit & 1) != 0; };
      // The limiter is the same for a mixing ratio and beside a background, and takes longest.
      const bool is_on_device = std::ranges::count(on_device, std::pair{dimensions, bits}) > 0;
      if (!is_on_device && has(0) && (has(5) || has(6))) continue;
      same &= steps_agree<Real>(checker,
                                {.scheme = {3, has(0), has(1), has(2), has(3), !has(2), has(5)},
                                 .dimensions = dimensions,
                                 .has_g_factor = has(4),
                                 .has_background = has(6)},
                                is_on_device);
    }
  }
  checker.report(advect::step_codelet<Real>().name, same);
  checker.report(for_real<Real>(advect::advect_march_double, advect::advect_march_float).codelet->name, same);
}

/// Two boxes, the first of them with more than one piece, between the first three buffers.
template <class Real, std::size_t... Spare>
void check_copy(Checker& checker, const std::vector<Real>& x, const std::vector<Real>& y,
                std::index_sequence<Spare...> /*spares*/) {
  const std::vector<std::int32_t> table{2,                                                              //
                                        0, 270, 3, 5, 9, 0, 3, 400, 100, 0,  1, 1, 11,  500, 90, 9, 1,  //
                                        2, 12,  2, 3, 2, 2, 7, 0,   50,  10, 1, 0, 900, 0,   6,  2, 1};
  checker.compare(for_real<Real>(detail::grid_copy_double, detail::grid_copy_float), 3, table, x, y, y,
                  std::vector<Real>(1 + Spare)...);
}

template <class Real>
void check_in(Checker& checker) {
  constexpr int size = 1003;
  const auto x = random_field<Real>(checker, size, 0, 1);
  const auto y = random_field<Real>(checker, size, 2, 1);
  checker.compare(for_real<Real>(detail::grid_clear_double, detail::grid_clear_float), size, x);
  check_copy(checker, x, y, std::make_index_sequence<detail::copied_buffers - 3>());
  checker.compare(for_real<Real>(advect::advect_blend_double, advect::advect_blend_float), size, x, x, y,
                  0.3);
  checker.compare(for_real<Real>(advect::advect_cap_double, advect::advect_cap_float), 1, x, y, 5, 144);
  check_steps<Real>(checker);
}

}  // namespace

void check_advect_codelets(Checker& checker) {
  check_in<double>(checker);
  check_in<float>(checker);
}

}  // namespace triga::check
