#include "apps/sparse/numeric/factor.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

#include "runtime/engine/memory_limit.hpp"
#include "runtime/support/log.hpp"
#include "runtime/support/stopwatch.hpp"

namespace triga::solve {
namespace {

/// The contributions in main memory that wait for their parents, by front.
using WaitingChildren = std::map<Index, HostChild>;

/// Collective. Tells every rank of the new contributions and their delayed pivots.
void announce(const Crew& crew, std::vector<Contribution> mine, WaitingChildren& waiting) {
  std::vector<Index> message;
  for (Contribution& made : mine) {
    message.insert(message.end(), {made.front, crew.rank(), made.size, made.delayed()});
    message.insert(message.end(), made.delayed_rows.begin(), made.delayed_rows.end());
    message.insert(message.end(), made.delayed_columns.begin(), made.delayed_columns.end());
    const Index front = made.front;
    waiting.try_emplace(front, HostChild{std::move(made), crew.rank()});
  }
  if (crew.ranks() == 1) return;
  message = crew.all_gather(std::move(message));
  for (auto next = message.begin(); next != message.end(); next += 4 + 2 * next[3]) {
    const auto rows = next + 4;
    const auto columns = rows + next[3];
    waiting.try_emplace(
        next[0], HostChild{{next[0], next[2], {rows, columns}, {columns, columns + next[3]}}, next[1]});
  }
}

/// Collective. Takes the contributions that each task of a later wave needs, and moves them to its rank.
std::vector<std::vector<Contribution>> take_children(const Crew& crew, const AssemblyTree& tree,
                                                     std::span<const Plan::Subtree> wave,
                                                     WaitingChildren& waiting) {
  std::vector<std::vector<HostChild>> children(wave.size());
  std::vector<std::vector<std::int32_t>> mail(crew.ranks());
  const auto words_of = [](const Contribution& block) { return std::size_t{2} * block.size * block.size; };
  for (std::size_t task = 0; task < wave.size(); ++task) {
    for (const Index front : tree.children[wave[task].first]) {
      auto& [block, rank] = children[task].emplace_back(std::move(waiting.extract(front).mapped()));
      if (rank != crew.rank() || rank == wave[task].rank || block.size == 0) continue;
      auto& words = mail[wave[task].rank];
      words.resize(words.size() + words_of(block));
      std::memcpy(&words[words.size() - words_of(block)], block.values.get(),
                  words_of(block) * sizeof(std::int32_t));
      block.values.reset();
    }
  }
  if (crew.ranks() > 1) mail = crew.runtime()->ranks().exchange(mail);
  std::vector<std::size_t> taken(crew.ranks());
  std::vector<std::vector<Contribution>> blocks(wave.size());
  for (std::size_t task = 0; task < wave.size(); ++task) {
    if (wave[task].rank != crew.rank()) continue;
    for (auto& [block, rank] : children[task]) {
      if (rank != crew.rank() && block.size > 0) {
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
void add_tallies(const Crew& crew, const Tally& mine, Factor& factor) {
  const std::vector<Tally> tallies = crew.all_gather(std::vector{mine});
  for (std::size_t rank = 0; rank < tallies.size(); ++rank) {
    factor.tally.add(tallies[rank]);
    factor.nonzeros_by_rank[rank] += tallies[rank].nonzeros;
  }
}

void factor_wave(const Crew& crew, const Problem& problem, std::span<const Plan::Subtree> wave,
                 WaitingChildren& waiting, Factor& factor) {
  auto children = factor.waves.empty() ? std::vector<std::vector<Contribution>>(wave.size())
                                       : take_children(crew, problem.tree, wave, waiting);
  std::vector<SubtreeResult> results(wave.size());
  std::vector<Crew::Job> jobs;
  jobs.reserve(wave.size());
  for (std::size_t task = 0; task < wave.size(); ++task) {
    jobs.push_back({wave[task].rank, wave[task].cost, [&, task] {
                      results[task] = factor_subtree(problem, wave[task].first, wave[task].end,
                                                     std::move(children[task]));
                    }});
  }
  crew.run(subtree_task, std::move(jobs));

  Tally tally;
  std::vector<Contribution> contributions;
  auto& kept = factor.waves.emplace_back();
  for (std::size_t task = 0; task < wave.size(); ++task) {
    if (crew.rehearses() && wave[task].rank == crew.rank())
      results[task] = outline_subtree(problem, wave[task].first, wave[task].end);
    tally.add(results[task].tally);
    kept.push_back({wave[task].rank, wave[task].cost, std::move(results[task].factor)});
    for (Contribution& made : results[task].contributions) {
      if (made.size > 0 || problem.tree.parents[made.front] >= 0) contributions.push_back(std::move(made));
    }
  }
  add_tallies(crew, tally, factor);
  announce(crew, std::move(contributions), waiting);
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

void factor_tiled(const Crew& crew, const Problem& problem, const Plan& plan, WaitingChildren& waiting,
                  Factor& factor) {
  Runtime& runtime = *crew.runtime();
  SharedTally report;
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
      factor_front(runtime, factor.tiled.back(), report);
      count_tiles(factor.tiled.back(), factor);
    }
  });
  add_tallies(crew, report.tally, factor);
}

}  // namespace

void count_tiles(const TiledFront& front, Factor& factor) {
  factor.tally.count_front(front.method, front.cuts.back(), front.pivots());
  for (int k = 0; k < front.steps; ++k) {
    factor.nonzeros_by_rank[front(k, k).owner] +=
        nonzeros_of_front(front.method, front.extent(k), front.extent(k));
    for (int i = k + 1; i < front.tile_count(); ++i) {
      factor.nonzeros_by_rank[front(i, k).owner] += front(i, k).buffer.size();
      if (front.method == Method::lu) factor.nonzeros_by_rank[front(k, i).owner] += front(k, i).buffer.size();
    }
  }
}

Factor make_factor(const Crew& crew, const Problem& problem, const Plan& plan) {
  const Stopwatch watch;
  Factor factor{.nonzeros_by_rank = std::vector<std::int64_t>(crew.ranks())};
  if (crew.runtime() != nullptr && !crew.rehearses()) {
    crew.runtime()->ranks().together([&] {
      require_memory(bytes_outside_tiles(problem, plan, crew.rank()),
                     "the part of the factor that cannot go to disk", crew.runtime());
      if (!plan.tiled.empty()) make_room(*crew.runtime(), plan.tile_bytes);
    });
  }
  WaitingChildren waiting;
  for (const auto& wave : plan.waves) {
    factor_wave(crew, problem, wave, waiting, factor);
    if (factor.tally.failed >= 0) return factor;
  }
  const double waves_seconds = watch.seconds();
  const double waves_flops = factor.tally.flops;
  if (!plan.tiled.empty()) factor_tiled(crew, problem, plan, waiting, factor);
  if (!waiting.empty()) factor.schur = std::move(waiting.begin()->second);
  log::debug(
      "factor: {:.4f} s for {:.3g} flops in {} subtrees and {} more waves, {:.4f} s for {:.3g} in {} tiled "
      "fronts",
      waves_seconds, waves_flops, plan.waves[0].size(), plan.waves.size() - 1,
      watch.seconds() - waves_seconds, factor.tally.flops - waves_flops, plan.tiled.size());
  return factor;
}

std::vector<double> gather_last_contribution(const Crew& crew, const Factor& factor) {
  if (factor.tiled.empty()) {
    const View block = factor.schur.contribution.view();
    if (factor.schur.rank != crew.rank()) return crew.all_gather(std::vector<double>());
    return crew.all_gather(std::vector(block.first, block.column(block.columns)));
  }
  const TiledFront& front = factor.tiled.back();
  const int size = front.cuts.back() - front.pivots();
  std::vector<double> whole(std::size_t{1} * size * size);
  for (int j = front.steps; j < front.tile_count(); ++j) {
    for (int i = std::max(front.steps, front.top(j)); i < front.tile_count(); ++i) {
      const Tile& tile = front(i, j);
      std::vector<double> values;
      if (tile.owner == crew.rank())
        std::ranges::copy(HostView(read(tile.buffer)).span(), std::back_inserter(values));
      values = crew.all_gather(std::move(values));
      const View target = View{whole.data(), size, size}.block(
          front.cuts[i] - front.pivots(), front.cuts[j] - front.pivots(), tile.rows, tile.columns);
      for (int column = 0; column < tile.columns; ++column)
        std::copy_n(tile.view(values.data()).column(column), tile.rows, target.column(column));
    }
  }
  return whole;
}

}  // namespace triga::solve
