#include <algorithm>

#include "apps/sparse/numeric/factor.hpp"

namespace triga::sparse {
namespace {

constexpr Codelet sweep_task = core_task("solve_sweep");

/// Rows of the vectors, on their way to every rank.
class Rows {
 public:
  /// Row i of `values` is for `unknowns[i]`.
  void add(std::span<const Index> unknowns, View values) {
    unknowns_.insert(unknowns_.end(), unknowns.begin(), unknowns.end());
    for (Index i = 0; i < std::ssize(unknowns); ++i) {
      for (int j = 0; j < values.columns; ++j) values_.push_back(values(i, j));
    }
  }

  void add_own(std::span<const Index> unknowns, View vectors) {
    for (const Index& unknown : unknowns) add({&unknown, 1}, vectors.block(unknown, 0, 1, vectors.columns));
  }

  /// Collective. Calls `apply(entry of the vectors, value)` for the rows of all ranks.
  template <class Apply>
  void share(const Executor& executor, View vectors, Apply apply) && {
    const auto values = executor.all_gather(std::move(values_));
    auto value = values.begin();
    for (const Index unknown : executor.all_gather(std::move(unknowns_))) {
      for (int j = 0; j < vectors.columns; ++j) apply(vectors(unknown, j), *value++);
    }
  }

 private:
  std::vector<Index> unknowns_;
  std::vector<double> values_;
};

constexpr auto assign = [](double& entry, double value) { entry = value; };

/// The vectors of one wave's subtrees, each in its own numbers, from the forward sweep to the backward one.
class WaveSweeps {
 public:
  WaveSweeps(const Executor& executor, std::span<const Factor::Subtree> wave, Transpose transpose,
             int vectors)
      : executor_(executor), wave_(wave), transpose_(transpose) {
    for (const auto& [rank, cost, factor] : wave) {
      const auto size =
          static_cast<int>(std::max(factor.rows.unknowns.size(), factor.columns.unknowns.size()));
      own_.push_back(
          {room_.emplace_back(allocate_doubles(std::int64_t{size} * vectors)).get(), size, vectors});
    }
  }

  void forward(View right_sides) {
    for_each_subtree([&](const SubtreeFactor& factor, View own) {
      const auto& unknowns = factor.inputs(transpose_).unknowns;
      for (int j = 0; j < own.columns; ++j) {
        for (Index i = 0; i < own.rows; ++i) own(i, j) = i < factor.pivots ? right_sides(unknowns[i], j) : 0;
      }
      substitute_forward(factor, transpose_, own);
    });
    Rows updates;
    for (std::size_t task = 0; task < wave_.size(); ++task) {
      const SubtreeFactor& factor = wave_[task].factor;
      updates.add(std::span(factor.inputs(transpose_).unknowns).subspan(factor.pivots),
                  own_[task].block(factor.pivots, 0, own_[task].rows - factor.pivots, right_sides.columns));
    }
    std::move(updates).share(executor_, right_sides, [](double& entry, double value) { entry += value; });
  }

  void backward(View solutions) {
    for_each_subtree([&](const SubtreeFactor& factor, View own) {
      const auto& unknowns = factor.outputs(transpose_).unknowns;
      for (int j = 0; j < own.columns; ++j) {
        for (Index i = factor.pivots; i < std::ssize(unknowns); ++i) own(i, j) = solutions(unknowns[i], j);
      }
      substitute_backward(factor, transpose_, own);
      for (int j = 0; j < own.columns; ++j) {
        for (Index i = 0; i < factor.pivots; ++i) solutions(unknowns[i], j) = own(i, j);
      }
    });
    if (executor_.ranks() == 1) return;
    Rows solved;
    for (const auto& [rank, cost, factor] : wave_)
      solved.add_own(std::span(factor.outputs(transpose_).unknowns).first(factor.pivots), solutions);
    std::move(solved).share(executor_, solutions, assign);
  }

 private:
  template <class Work>
  void for_each_subtree(Work work) {
    // Waking a worker would only add to the time.
    constexpr double least_cost = 5e7;
    const bool is_small =
        wave_.size() == 1 || (!wave_.empty() && wave_[0].cost * own_[0].columns < least_cost);
    if (is_small && executor_.ranks() == 1) {
      for (std::size_t task = 0; task < wave_.size(); ++task) work(wave_[task].factor, own_[task]);
      return;
    }
    std::vector<Executor::Job> jobs;
    jobs.reserve(wave_.size());
    for (std::size_t task = 0; task < wave_.size(); ++task)
      jobs.push_back(
          {wave_[task].rank, wave_[task].cost / 100, [&, task] { work(wave_[task].factor, own_[task]); }});
    executor_.run(sweep_task, std::move(jobs));
  }

  const Executor& executor_;
  std::span<const Factor::Subtree> wave_;
  Transpose transpose_;
  std::vector<std::shared_ptr<double>> room_;
  std::vector<View> own_;
};

void sweep_tiled(const Executor& executor, const std::deque<TiledFront>& fronts, Transpose transpose,
                 View right_sides, View solutions) {
  substitute_tiled(*executor.runtime(), fronts, transpose, right_sides, solutions);
  if (executor.ranks() == 1) return;
  Rows solved;
  for (const TiledFront& front : fronts) {
    const auto& unknowns = transpose == Transpose::no ? front.columns : front.rows;
    if (executor.rank() == 0) solved.add_own(std::span(unknowns).first(front.pivots()), solutions);
  }
  std::move(solved).share(executor, solutions, assign);
}

}  // namespace

void substitute(const Executor& executor, const Factor& factor, Transpose transpose, View right_sides,
                View solutions) {
  std::deque<WaveSweeps> sweeps;
  for (const auto& wave : factor.waves)
    sweeps.emplace_back(executor, wave, transpose, right_sides.columns).forward(right_sides);
  if (!factor.tiled.empty()) sweep_tiled(executor, factor.tiled, transpose, right_sides, solutions);
  for (; !sweeps.empty(); sweeps.pop_back()) sweeps.back().backward(solutions);
}

}  // namespace triga::sparse
