#include "apps/sparse/numeric/factor.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

#include "apps/dense/speeds.hpp"
#include "runtime/balance/gpus_alone.hpp"
#include "runtime/engine/memory_limit.hpp"
#include "runtime/support/log.hpp"
#include "runtime/support/stopwatch.hpp"

namespace triga::sparse {
namespace {

/// The contributions in main memory that wait for their parents, by front.
using WaitingChildren = std::map<Index, HostChild>;

/// Collective. Tells every rank of the new contributions and their delayed pivots.
void announce(const Executor& executor, std::vector<Contribution> mine, WaitingChildren& waiting) {
  std::vector<Index> message;
  for (Contribution& made : mine) {
    message.insert(message.end(), {made.front, executor.rank(), made.size, made.delayed()});
    message.insert(message.end(), made.delayed_rows.begin(), made.delayed_rows.end());
    message.insert(message.end(), made.delayed_columns.begin(), made.delayed_columns.end());
    const Index front = made.front;
    waiting.try_emplace(front, HostChild{std::move(made), executor.rank()});
  }
  if (executor.ranks() == 1) return;
  message = executor.all_gather(std::move(message));
  for (auto next = message.begin(); next != message.end(); next += 4 + 2 * next[3]) {
    const auto rows = next + 4;
    const auto columns = rows + next[3];
    waiting.try_emplace(
        next[0], HostChild{{next[0], next[2], {rows, columns}, {columns, columns + next[3]}}, next[1]});
  }
}

/// Collective. Takes the contributions that each task of a later wave needs, and moves them to its rank.
std::vector<std::vector<Contribution>> take_children(const Executor& executor, const AssemblyTree& tree,
                                                     std::span<const Plan::Subtree> wave,
                                                     WaitingChildren& waiting) {
  std::vector<std::vector<HostChild>> children(wave.size());
  std::vector<std::vector<std::int32_t>> mail(executor.ranks());
  const auto words_of = [](const Contribution& block) { return std::size_t{2} * block.size * block.size; };
  for (std::size_t task = 0; task < wave.size(); ++task) {
    for (const Index front : tree.children[wave[task].first]) {
      auto& [block, rank] = children[task].emplace_back(std::move(waiting.extract(front).mapped()));
      if (rank != executor.rank() || rank == wave[task].rank || block.size == 0) continue;
      auto& words = mail[wave[task].rank];
      words.resize(words.size() + words_of(block));
      std::memcpy(&words[words.size() - words_of(block)], block.values.get(),
                  words_of(block) * sizeof(std::int32_t));
      block.values.reset();
    }
  }
  if (executor.ranks() > 1) mail = executor.runtime()->ranks().exchange(mail);
  std::vector<std::size_t> taken(executor.ranks());
  std::vector<std::vector<Contribution>> blocks(wave.size());
  for (std::size_t task = 0; task < wave.size(); ++task) {
    if (wave[task].rank != executor.rank()) continue;
    for (auto& [block, rank] : children[task]) {
      if (rank != executor.rank() && block.size > 0) {
        block.values = allocate_doubles(std::int64_t{block.size} * block.size);
        std::memcpy(block.values.get(), &mail[rank][taken[rank]], words_of(block) * sizeof(std::int32_t));
        taken[rank] += words_of(block);
      }
      blocks[task].push_back(std::move(block));
    }
  }
  return blocks;
}

/// Collective.
void add_tallies(const Executor& executor, const FactorStatistics& mine, Factor& factor) {
  const std::vector<FactorStatistics> all_statistics = executor.all_gather(std::vector{mine});
  for (std::size_t rank = 0; rank < all_statistics.size(); ++rank) {
    factor.statistics.add(all_statistics[rank]);
    factor.nonzeros_by_rank[rank] += all_statistics[rank].nonzeros;
  }
}

void factor_wave(const Executor& executor, const Problem& problem, std::span<const Plan::Subtree> wave,
                 WaitingChildren& waiting, Factor& factor) {
  auto children = factor.waves.empty() ? std::vector<std::vector<Contribution>>(wave.size())
                                       : take_children(executor, problem.tree, wave, waiting);
  std::vector<SubtreeResult> results(wave.size());
  std::vector<Executor::Job> jobs;
  jobs.reserve(wave.size());
  for (std::size_t task = 0; task < wave.size(); ++task) {
    jobs.push_back({wave[task].rank, wave[task].cost, [&, task] {
                      results[task] = factor_subtree(problem, wave[task].first, wave[task].end,
                                                     std::move(children[task]));
                    }});
  }
  executor.run(subtree_task, std::move(jobs));

  FactorStatistics statistics;
  std::vector<Contribution> contributions;
  auto& kept = factor.waves.emplace_back();
  for (std::size_t task = 0; task < wave.size(); ++task) {
    if (executor.rehearses() && wave[task].rank == executor.rank())
      results[task] = outline_subtree(problem, wave[task].first, wave[task].end);
    statistics.add(results[task].statistics);
    kept.push_back({wave[task].rank, wave[task].cost, std::move(results[task].factor)});
    for (Contribution& made : results[task].contributions) {
      if (made.size > 0 || problem.tree.parents[made.front] >= 0) contributions.push_back(std::move(made));
    }
  }
  add_tallies(executor, statistics, factor);
  announce(executor, std::move(contributions), waiting);
}

/// The least that this rank's subtrees keep, with the contributions that wait for tiled fronts.
double bytes_outside_tiles(const Problem& problem, const Plan& plan, int rank) {
  const AssemblyTree& tree = problem.tree;
  double numbers = 0;
  for (const auto& wave : plan.waves) {
    for (const Plan::Subtree& subtree : wave) {
      for (Index front = subtree.first; subtree.rank == rank && front < subtree.end; ++front) {
        numbers += nonzeros_of_front(problem.method, tree.size(front), tree.pivots(front));
        if (tree.parents[front] >= subtree.end && std::ranges::binary_search(plan.tiled, tree.parents[front]))
          numbers +=
              1.0 * tree.border_size(front) * tree.border_size(front) / (problem.is_symmetric() ? 2 : 1);
      }
    }
  }
  return numbers * sizeof(double);
}

void factor_tiled(const Executor& executor, const Problem& problem, const Plan& plan,
                  WaitingChildren& waiting, Factor& factor) {
  Runtime& runtime = *executor.runtime();
  const GpusAlone placement(runtime, dense::like_a_product(dense::tile_product_codelet()));
  std::vector<std::vector<Buffer<double>>> reports;
  submit_and_wait(runtime, [&] {
    for (const Index front : plan.tiled) {
      std::vector<HostChild> host_children;
      std::vector<TiledFront*> tiled_children;
      for (const Index child : problem.tree.children[front]) {
        if (auto found = waiting.extract(child)) {
          host_children.push_back(std::move(found.mapped()));
        } else {
          tiled_children.push_back(
              &factor.tiled[std::ranges::lower_bound(plan.tiled, child) - plan.tiled.begin()]);
        }
      }
      factor.tiled.push_back(assemble_front(runtime, problem, plan, front, host_children, tiled_children));
      reports.push_back(factor_front(runtime, factor.tiled.back()));
      count_tiles(factor.tiled.back(), factor);
    }
  });
  FactorStatistics statistics;
  for (std::size_t index = 0; index < reports.size() && !executor.rehearses(); ++index)
    count_reports(factor.tiled[index], reports[index], executor.rank(), statistics);
  add_tallies(executor, statistics, factor);
}

}  // namespace

void count_tiles(const TiledFront& front, Factor& factor) {
  factor.statistics.count_front(front.method, front.cuts.back(), front.pivots());
  for (int k = 0; k < front.steps; ++k) {
    factor.nonzeros_by_rank[front(k, k).owner] +=
        nonzeros_of_front(front.method, front.extent(k), front.extent(k));
    for (int i = k + 1; i < front.tile_count(); ++i) {
      factor.nonzeros_by_rank[front(i, k).owner] += front(i, k).buffer.size();
      if (front.method == Method::lu) factor.nonzeros_by_rank[front(k, i).owner] += front(k, i).buffer.size();
    }
  }
}

Factor make_factor(const Executor& executor, const Problem& problem, const Plan& plan) {
  const Stopwatch watch;
  Factor factor{.nonzeros_by_rank = std::vector<std::int64_t>(executor.ranks())};
  if (executor.runtime() != nullptr && !executor.rehearses()) {
    executor.runtime()->ranks().together([&] {
      require_memory(bytes_outside_tiles(problem, plan, executor.rank()),
                     "the part of the factor that cannot go to disk", executor.runtime());
      if (!plan.tiled.empty()) make_room(*executor.runtime(), plan.tile_bytes);
    });
  }
  WaitingChildren waiting;
  for (const auto& wave : plan.waves) {
    factor_wave(executor, problem, wave, waiting, factor);
    if (factor.statistics.failed >= 0) return factor;
  }
  const double waves_seconds = watch.seconds();
  const double waves_flops = factor.statistics.flops;
  if (!plan.tiled.empty()) factor_tiled(executor, problem, plan, waiting, factor);
  if (!waiting.empty()) factor.schur = std::move(waiting.begin()->second);
  log::debug(
      "factor: {:.4f} s for {:.3g} flops in {} subtrees and {} more waves, {:.4f} s for {:.3g} in {} tiled "
      "fronts",
      waves_seconds, waves_flops, plan.waves[0].size(), plan.waves.size() - 1,
      watch.seconds() - waves_seconds, factor.statistics.flops - waves_flops, plan.tiled.size());
  return factor;
}

std::vector<double> gather_last_contribution(const Executor& executor, const Factor& factor) {
  if (factor.tiled.empty()) {
    const View block = factor.schur.contribution.view();
    if (factor.schur.rank != executor.rank()) return executor.all_gather(std::vector<double>());
    return executor.all_gather(std::vector(block.first, block.column(block.columns)));
  }
  const TiledFront& front = factor.tiled.back();
  const int size = front.cuts.back() - front.pivots();
  std::vector<double> whole(std::size_t{1} * size * size);
  for (int j = front.steps; j < front.tile_count(); ++j) {
    for (int i = std::max(front.steps, front.top(j)); i < front.tile_count(); ++i) {
      const Tile& tile = front(i, j);
      std::vector<double> values;
      if (tile.owner == executor.rank())
        std::ranges::copy(HostView(read(tile.buffer)).span(), std::back_inserter(values));
      values = executor.all_gather(std::move(values));
      const View target = View{whole.data(), size, size}.block(
          front.cuts[i] - front.pivots(), front.cuts[j] - front.pivots(), tile.rows, tile.columns);
      for (int column = 0; column < tile.columns; ++column)
        std::copy_n(tile.view(values.data()).column(column), tile.rows, target.column(column));
    }
  }
  return whole;
}

}  // namespace triga::sparse
