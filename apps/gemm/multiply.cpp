#include "apps/gemm/multiply.hpp"

#include "apps/formats/same_files.hpp"
#include "apps/gemm/product_graph.hpp"
#include "apps/gemm/shares.hpp"
#include "runtime/io/run_files.hpp"
#include "runtime/rehearsal.hpp"
#include "runtime/support/log.hpp"

namespace triga::gemm {
namespace {

Block result_of(const Operands& operands) {
  return {operands.a.whole().rows, operands.b.whole().columns};
}

/// (A B)' = B' A'
Operands transposed(Operands operands) {
  operands.a = std::exchange(operands.b, operands.a.transposed()).transposed();
  if (operands.c) operands.c = operands.c->transposed();
  return operands;
}

/// Leaves out the first `count` terms of each sum.
Operands without_terms(Operands operands, std::int64_t count) {
  const IndexRange terms{count, operands.a.columns()};
  operands.a = operands.a.part({operands.a.whole().rows, terms});
  operands.b = operands.b.part({terms, operands.b.whole().columns});
  return operands;
}

template <class T>
std::int64_t submit_product(Workspace& workspace, Transfers& transfers, const Operands& operands,
                            const Problem& problem, const Block& share, Saver* saver) {
  const Shape shape{share.rows.size(), share.columns.size(), operands.a.columns()};
  const Schedule schedule = schedule_for(workspace.runtime, shape, operands.precision, workspace.resources);
  log::info("tiles of {} x {} x {} in blocks of {} x {}, with {}, {} and {} slots", schedule.tile.m,
            schedule.tile.n, schedule.tile.k, schedule.block_rows, schedule.block_columns, schedule.a_slots,
            schedule.b_slots, schedule.c_slots);
  return ProductGraph<T>(workspace.runtime, transfers, operands, problem, share, schedule, saver).submit();
}

std::int64_t submit_in_precision(Workspace& workspace, Transfers& transfers, const Operands& operands,
                                 const Problem& problem, const Block& share, Saver* saver = nullptr) {
  const auto submit =
      operands.precision == Precision::float32 ? submit_product<float> : submit_product<double>;
  return submit(workspace, transfers, operands, problem, share, saver);
}

template <class T>
void submit_copy(Workspace& workspace, Transfers& transfers, const Matrix& matrix, const Block& share) {
  const Shape tile =
      choose_copy_tile(share.rows.size(), share.columns.size(), sizeof(T), workspace.resources);
  const std::int64_t down = divide_up(share.rows.size(), tile.m);
  const std::int64_t tiles = down * divide_up(share.columns.size(), tile.n);
  TileRing<T> ring(workspace.runtime, std::min<std::int64_t>(tiles, 2 * workspace.resources.workers),
                   tile.m * tile.n);
  for (std::int64_t index = 0; index < tiles && !workspace.runtime.ranks().has_failed(); ++index) {
    const Block block{tile_of(share.rows, index % down, tile.m),
                      tile_of(share.columns, index / down, tile.n)};
    const Buffer<T> buffer = ring.place_for(block).buffer;
    transfers.set_progress(static_cast<double>(index) / static_cast<double>(tiles));
    transfers.load(matrix, block, false, buffer);
    transfers.store(block, buffer);
    if (block.rows.end == share.rows.end) transfers.complete_columns(block.columns.end);
  }
}

/// Runs the tasks that `submit` adds for this rank's share. Ranks meet only in the files, so each
/// must have parsed its part of any text before another reads it.
void run_share(Runtime& runtime, const Block& share, const std::function<void()>& prepare_all,
               const std::function<void()>& submit) {
  submit_and_wait(runtime, [&] {
    if (runtime.ranks().count() > 1) prepare_all();
    if (!share.empty()) submit();
    prepare_all();
  });
}

Outcome slowest_of_all(const Workspace& workspace, Outcome outcome) {
  outcome.read_seconds = workspace.reading.seconds();
  outcome.write_seconds = workspace.writing.seconds();
  for (const Outcome& other : workspace.runtime.ranks().from_each(outcome)) {
    outcome.passes = std::max(outcome.passes, other.passes);
    outcome.read_seconds = std::max(outcome.read_seconds, other.read_seconds);
    outcome.write_seconds = std::max(outcome.write_seconds, other.write_seconds);
  }
  return outcome;
}

/// Each region is a product of its own: the terms that it lacks, added to the numbers that are saved.
Outcome multiply_with_checkpoint(Workspace& workspace, Operands operands, const Problem& problem,
                                 Sink& sink) {
  Runtime& runtime = workspace.runtime;
  Outcome outcome{.shape = operands.shape(), .precision = operands.precision};
  if (sink.takes_transpose()) operands = transposed(operands);
  if (problem.alpha == 0) operands = without_terms(operands, operands.a.columns());
  const SavedProduct checkpoint(workspace, problem, operands, sink.takes_transpose());
  outcome.resumed_share = checkpoint.share_done();
  const Product& product = checkpoint.product();
  const std::vector<Region> regions =
      checkpoint.regions_for(share_of_product(runtime, product.whole, product.terms, product.precision));
  // Here a stop request has nothing to wait for.
  if (runtime.ranks().count() > 1) submit_and_wait(runtime, [&] { operands.prepare_all(); });

  Saver saver(workspace, checkpoint, sink);
  Transfers transfers(workspace, saver, "multiplying");
  Operands rest;
  submit_and_wait(runtime, [&] {
    for (std::size_t index = 0; index < regions.size() && !saver.has_stopped(); ++index) {
      const auto& [block, terms] = regions[index];
      saver.enter(regions[index]);
      transfers.begin_part(index, regions.size());
      const bool is_new = terms == Region::untouched;
      rest = is_new ? operands : without_terms(operands, terms);
      if (!is_new) rest.c = checkpoint.saved(terms);
      const Problem factors{.alpha = problem.alpha, .beta = is_new ? problem.beta : 1};
      outcome.passes =
          std::max(outcome.passes, submit_in_precision(workspace, transfers, rest, factors, block, &saver));
    }
    if (!saver.has_stopped()) operands.prepare_all();
  });
  transfers.check_loads();
  saver.commit();
  return slowest_of_all(workspace, outcome);
}

}  // namespace

Outcome multiply(Runtime& runtime, const Problem& problem, const Output& output) {
  const io::RunFiles files;
  Workspace workspace(runtime, output.path);
  Operands operands = open_operands(workspace, problem, output);
  if (const auto& checkpoint = workspace.resources.checkpoint;
      checkpoint && io::is_same_file(*checkpoint, output.path))
    throw InputError(output.path.string() + ": is the result, so the checkpoint needs another folder");
  const auto sink = create_sink(workspace, output, result_of(operands), operands.precision);
  if (workspace.resources.checkpoint && !is_rehearsal(runtime))
    return multiply_with_checkpoint(workspace, std::move(operands), problem, *sink);
  return multiply(workspace, std::move(operands), problem, *sink);
}

Outcome multiply(Workspace& workspace, Operands operands, const Problem& problem, Sink& sink) {
  Runtime& runtime = workspace.runtime;
  Outcome outcome{.shape = operands.shape(), .precision = operands.precision};
  if (sink.takes_transpose()) operands = transposed(operands);
  // The libraries disagree on whether a NaN in A or B then reaches the result, so none of them is asked.
  if (problem.alpha == 0) operands = without_terms(operands, operands.a.columns());

  Transfers transfers(workspace, sink, "multiplying");
  const Block share =
      share_of_product(runtime, result_of(operands), operands.a.columns(), operands.precision);
  run_share(
      runtime, share, [&] { operands.prepare_all(); },
      [&] { outcome.passes = submit_in_precision(workspace, transfers, operands, problem, share); });
  transfers.check_loads();
  sink.commit();
  return slowest_of_all(workspace, outcome);
}

Outcome convert(Runtime& runtime, const std::filesystem::path& input, const Output& output,
                std::optional<Precision> precision) {
  const io::RunFiles files;
  check_output(output);
  Workspace workspace(runtime, output.path);
  formats::require_same_files(runtime.ranks(), {input});
  Matrix matrix = open_matrix(workspace, input);
  const Outcome outcome{.shape = {matrix.rows(), matrix.columns()},
                        .precision = precision.value_or(matrix.precision)};
  const auto sink = create_sink(workspace, output, matrix.whole(), outcome.precision);
  matrix = matrix.transposed(sink->takes_transpose());

  Transfers transfers(workspace, *sink, "converting");
  const auto submit = outcome.precision == Precision::float32 ? submit_copy<float> : submit_copy<double>;
  const Block share = grid_part(matrix.whole(), runtime.ranks().rank(), runtime.ranks().count());
  run_share(
      runtime, share, [&] { matrix.source->prepare_all(); },
      [&] { submit(workspace, transfers, matrix, share); });
  transfers.check_loads();
  sink->commit();
  return slowest_of_all(workspace, outcome);
}

}  // namespace triga::gemm
