// Includes every header that the manual of release 0.1 names, and uses the names that it shows, most as it
// shows them. It prints a line for each page. A change to Triga must never need a change here.

#include <fmt/core.h>

#include <tuple>

#include "apps/advect/solve.hpp"
#include "apps/formats/matrix_market.hpp"
#include "apps/gemm/multiply.hpp"
#include "apps/hydro/solve.hpp"
#include "apps/hydro/stepper.hpp"
#include "apps/mdp/solve.hpp"
#include "apps/solve/decomposition/solve.hpp"
#include "apps/solve/factorisation.hpp"
#include "apps/solve/poisson/assemble.hpp"
#include "apps/solve/poisson/mesh.hpp"
#include "apps/solve/poisson/solution.hpp"
#include "codelets/advect/stages.hpp"
#include "codelets/dense/device_matrix.hpp"
#include "codelets/dense/gemm.hpp"
#include "codelets/dense/tile_blas.hpp"
#include "manual_kernels.hpp"
#include "perfmodels/prediction.hpp"
#include "perfmodels/simulation.hpp"
#include "runtime/balance.hpp"
#include "runtime/checkpoint.hpp"
#include "runtime/checksum.hpp"
#include "runtime/exact_sum.hpp"
#include "runtime/fetch.hpp"
#include "runtime/gathered_vector.hpp"
#include "runtime/grid_field.hpp"
#include "runtime/guest.hpp"
#include "runtime/homes.hpp"
#include "runtime/host_task.hpp"
#include "runtime/interruption.hpp"
#include "runtime/launcher.hpp"
#include "runtime/reduction.hpp"
#include "runtime/rehearsal.hpp"
#include "runtime/runtime.hpp"
#include "runtime/sealed_file.hpp"
#include "tools/cli/program.hpp"
#include "triga.h"

using namespace triga;
using namespace triga::manual;

gemm::Outcome gemm_files(Runtime& runtime) {
  return gemm::multiply(runtime, {.a = "a.npy", .b = "b.npy"}, {.path = "c.npy"});
}

// Other tests run these. Here they need only be declared, and link.
auto functions = std::tuple{&start_as_guest, &perfmodels::simulate,      &formats::read_matrix_market,
                            &sealed_kind_of, &solve::poisson::read_mesh, &solve::poisson::write_vtu,
                            &gemm_files,     &dense::gemm<double>,       &Runtime::start_compute_clock,
                            &triga_version,  &GatheredVector::gathered,  &Reduction::collect};
static_assert(std::is_class_v<hydro::Clock> && std::is_class_v<GatherPlan> && std::is_class_v<Progress>);
static_assert(std::is_base_of_v<Error, InputError>);
const cli::Program program{
    .name = "names",
    .description = "",
    .version = "1",
    .declare = [](cli::Flags) {},
    .check = [] {},
    .run = [](Runtime&) { return cli::Report{.result = {}, .summary = "", .failure = ""}; },
    .exercise = [](Runtime&, std::int64_t) {},
    .sizes = {"side"},
    .keeps_checkpoints = true};

const std::vector<double> values{1, 2, 2};

double tasks() {
  Runtime runtime({.cpus = 1}, std::make_shared<Ranks>());
  const auto x = runtime.upload<double>(values);
  const auto y = runtime.upload<double>(values);
  runtime.submit(vector_add, update(y), 2.0, read(x));
  runtime.submit(for_real<double>(scale_double, scale_float), update(y), 2.0);

  static const Codelet chain{.name = "chain", .cpu = [](const Launch& launch, const DeviceContext& device) {
                               Launcher& launcher = *device.launcher;
                               launcher.scratch(8);
                               launcher.start(scale_double, launch.items, launch.arguments[0], 0.5);
                             }};
  runtime.submit(Kernel<TRIGA_UPDATE(double)>{&chain}, update(y));

  runtime.submit(norm, write(runtime.allocate_on<double>(0, 1)), read(y), 3);
  const Buffer<double> length = runtime.allocate<double>(1);
  runtime.submit(norm.over(1), write(length), read(y), 3);
  submit_on_host(
      runtime, [](std::span<double> number) { number[0] += 1; }, update(length));
  fetch_to_host(length);
  runtime.ranks().together([&] { runtime.wait(); });
  const HostView result(read(length));
  return result[0];
}

double balancing() {
  Runtime runtime;
  const TypicalTask task{.codelet = vector_add.codelet, .items_per_byte = 1.0 / 16};
  const std::int64_t tile_bytes = tile_bytes_for(runtime, 24, task).value_or(runtime.tile_bytes(24));
  Tiling tiling(3, 1, 0, modelled_speeds(runtime, task));
  tiling.cut_evenly(tile_bytes);
  const TiledVector<double> vector(runtime, tiling);
  vector.assign(values);

  const Homes homes(runtime, 1, 24);
  homes.foresee(runtime, *task.codelet, std::vector{3.0});
  homes.settle(vector[0], 0);
  Balancer(
      runtime,
      [] {
        return Balancer::Load{1, 0};
      },
      [](std::span<const double>) {})
      .end_round(1);
  return HostView(read(hand_over(runtime, vector[0], 3, 0, 0)))[2];
}

/// Stops after two of four steps, and goes on.
double grid_and_checkpoints() {
  constexpr std::int64_t side = 4;
  Runtime runtime({.checkpoint = "heat.checkpoints"});
  const GridShape shape{3, {side, side, side}, {Edge::periodic, Edge::nearest, Edge::fixed}};
  const TileHints hints{.bytes_per_cell = 16,
                        .longest = {side, side, side},
                        .whole_rows = true,
                        .codelet = scale_double.codelet,
                        .items_per_cell = 1,
                        .slabs = {},
                        .wants_few_tiles = true};
  const GridPartition partition(runtime, shape, hints);
  TiledGrid grid(runtime, partition, partition.largest_tile()[0] > 0 ? 1 : 0);
  GridField<double> now(grid);
  for (const Box& slab : slabs_of(shape.cells)) {
    if (grid.touches(slab)) now.store(slab, std::vector<double>(slab.size(), 1));
  }

  std::int64_t step = 0;
  const auto keep = [&](CheckpointState& state) {
    state.keep("step", step);
    state.keep("heat", now);
  };
  const Fingerprint problem =
      Fingerprint().add("side", side).add_checksum("data", checksum(std::span(values)));
  Checkpoint checkpoint(runtime, {.workload = "heat", .problem = problem});
  checkpoint.load(keep);
  Balancer balancer = grid.make_balancer();
  try {
    while (step < 4) {
      now.exchange_halos();
      for (std::size_t index = 0; index < grid.tiles().size(); ++index)
        runtime.submit(scale_double.over(grid.tiles()[index].size), update(now[index]), 2.0);
      balancer.end_round(4 - step);
      if (step == 1) request_stop();
      checkpoint.offer(++step, keep);
    }
  } catch (const Interrupted&) {
    withdraw_stop_request();
    return static_cast<double>(step);
  }
  checkpoint.finish(step, keep);

  GridField<double> snapshot(grid, 1);
  snapshot.assign(now);
  const GridTile& tile = grid.tiles()[0];
  const Layout& layout = tile.layout;
  if (layout(tile.cells.first()) != tile.first() || tile.padded.size() <= tile.extent(0) * tile.stride(2))
    return -1;
  ExactSum sum;
  for (const double value : snapshot.gather(Box::of(Index3{side, side, side}))) sum.add(value);
  return sum.total(runtime.ranks());
}

double prediction() {
  Runtime runtime({.rehearses = true});
  const auto x = runtime.upload<double>(values);
  for (int task = 0; task < 5; ++task) runtime.submit(scale_double, update(x), 2.0);
  double count = 0;
  for (const auto& worker : perfmodels::predict(finish_rehearsal(runtime), {}).workers) count += worker.tasks;
  return count;
}

double device_matrix() {
  using namespace triga::device;
  Runtime runtime;
  Matrix lower(runtime, 2, 2), b(runtime, 2, 1), x(runtime, 2, 1), gram(runtime, 1, 1, 512);
  lower.upload({2, 1, 0, 1});
  b.upload({6, 7});
  copy(b, x);
  trsm({.on_right = false, .upper = false, .transposed = false, .unit = false}, lower, b);
  trsv({}, lower, x);
  set(gram, 1);
  device::gemm(1, b, Op::transposed, x, Op::plain, 1, gram);  // 26
  scale(x, 2);
  ger(1, b, x, lower);                 // Its first row is 20 24.
  gemv(1, lower, Op::plain, b, 0, x);  // 156
  extend_add(gram, std::vector{0}, std::vector{0}, x);
  return x.download()[0];
}

double direct_solver() {
  using namespace triga::solve;
  Runtime runtime;
  const std::vector<Entry> entries{{0, 0, 2}, {0, 1, 1}, {1, 0, 2}, {1, 1, 4}};
  const std::vector<double> b{6, 9};
  const std::vector<double> new_values{4, 2, 4, 8};
  Factorisation factor(runtime, from_entries(2, entries));
  Solution first = factor.solve(b);
  factor.refactor(new_values);
  Solution second = factor.solve(b, Transpose::yes);
  factor.save("a.factors");
  auto loaded = Factorisation::load(runtime, "a.factors", factor.matrix());

  Factorisation part(loaded.matrix(), {.schur_unknowns = {1}});
  std::vector<double> schur = part.schur_complement();
  return first.x[0] + second.x[1] + schur[0];  // 2.5 + 1 + 6
}

double poisson_by_decomposition() {
  using namespace triga::solve::poisson;
  Runtime runtime;
  const Mesh mesh = make_box(8, 2);
  const Problem problem = manufactured(mesh);
  const Coefficients coefficients = evaluate(problem, mesh);
  const auto [matrix, b] = assemble(runtime, mesh, coefficients);
  const auto x = solve::decomposition::solve(runtime, matrix, b, {}).x;
  return std::ranges::max(complete(problem, mesh, coefficients, x).u);
}

int main(int count, char** words) {
  if (count > 1) return cli::run_program(program, count, words);
  fmt::print("tasks {}\n", tasks());
  fmt::print("balancing {}\n", balancing());
  fmt::print("stopped {}\n", grid_and_checkpoints());
  fmt::print("resumed {}\n", grid_and_checkpoints());
  fmt::print("prediction {}\n", prediction());
  fmt::print("matrix {}\n", device_matrix());
  fmt::print("solve {}\n", direct_solver());
  fmt::print("poisson {:.1f}\n", poisson_by_decomposition());
}
