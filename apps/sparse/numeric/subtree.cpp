#include "apps/sparse/numeric/subtree.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "runtime/interruption.hpp"

namespace triga::sparse {
namespace {

/// Numbers that are added and removed at one end. It moves when it grows, so users keep offsets.
struct Stack {
  std::shared_ptr<double> values;
  std::int64_t capacity = 0;
  std::int64_t top = 0;

  void reserve(std::int64_t count) {
    if (count <= capacity) return;
    // Only delayed pivots make it outgrow the first size.
    capacity = count + count / (capacity == 0 ? 32 : 2);
    const auto old = std::exchange(values, allocate_doubles(capacity));
    std::copy_n(old.get(), top, values.get());
  }

  double* push(std::int64_t count) {
    reserve(top + count);
    top += count;
    return values.get() + top - count;
  }
};

/// A contribution that is waiting for its parent.
struct Waiting {
  Contribution contribution;
  /// Its place on a stack, unless it has values of its own.
  std::int64_t offset = 0;
};

/// A front lists the pivots that its children delayed, then its own, then its border. So a child's unknowns
/// keep their order in it, and a lower triangle stays one.
class SubtreeWorker {
 public:
  SubtreeWorker(const Problem& problem, Index first, Index end, std::vector<Contribution> children)
      : problem_(problem),
        tree_(problem.tree),
        first_(first),
        end_(end),
        is_lu_(problem.method == Method::lu),
        places_(std::make_unique_for_overwrite<Index[]>(problem.size())),
        stack_of_(end - first) {
    for (Contribution& child : children) waiting_.push_back({std::move(child)});
    plan_memory();
  }

  SubtreeResult run() && {
    for (Index front = first_; front < end_ && result_.statistics.failed < 0; ++front) {
      throw_if_stopped();
      factor_front(front);
    }
    if (result_.statistics.failed >= 0) return {.statistics = result_.statistics};
    SubtreeFactor& factor = result_.factor;
    factor.method = problem_.method;
    factor.pivots = static_cast<Index>(factor.rows.unknowns.size());
    factor.values = std::move(factor_.values);
    renumber(factor.rows);
    if (is_lu_) renumber(factor.columns);
    return std::move(result_);
  }

 private:
  [[nodiscard]] bool has_parent_here(Index front) const {
    return tree_.parents[front] >= 0 && tree_.parents[front] < end_;
  }

  /// Children and parents use different stacks, so a contribution is made in its final place.
  void plan_memory() {
    for (Index front = end_ - 1; front >= first_; --front)
      stack_of_[front - first_] = has_parent_here(front) ? 1 - stack_of_[tree_.parents[front] - first_] : 0;
    std::int64_t stored = 0;
    std::array<std::int64_t, 2> tops{};
    std::array<std::int64_t, 2> peaks{};
    const auto square = [&](Index front) {
      return std::int64_t{tree_.border_size(front)} * tree_.border_size(front);
    };
    for (Index front = first_; front < end_; ++front) {
      const int stack = stack_of_[front - first_];
      stored += stored_numbers(problem_.method, tree_.size(front), tree_.pivots(front));
      tops.at(stack) += has_parent_here(front) ? square(front) : 0;
      peaks.at(stack) = std::max(peaks.at(stack), tops.at(stack));
      for (const Index child : tree_.children[front]) tops.at(1 - stack) -= square(child);
    }
    factor_.reserve(stored);
    for (const int stack : {0, 1}) stacks_.at(stack).reserve(peaks.at(stack));
    result_.factor.fronts.reserve(end_ - first_);
    for (auto* numbering : {&result_.factor.rows, &result_.factor.columns}) {
      numbering->borders.reserve(tree_.borders.starts[end_] - tree_.borders.starts[first_]);
      if (!is_lu_) break;
    }
  }

  void factor_front(Index front) {
    const auto children = std::span(waiting_).last(tree_.children[front].size());
    Stack& children_stack = stacks_.at(1 - stack_of_[front - first_]);
    const std::int64_t offset = factor_.top;
    list_unknowns(front, children);
    assemble_pivot_lines(front, children, children_stack);
    const Index pivots = eliminate(front);
    if (result_.statistics.failed >= 0) return;

    Waiting made = make_contribution(front, pivots);
    const View block = view_of(made, stacks_.at(stack_of_[front - first_]));
    update_contribution(pivots, block);
    assemble_rest(children, children_stack, pivots, block);
    keep_factor(pivots, offset);

    if (!children.empty() && !children.front().contribution.values)
      children_stack.top = children.front().offset;
    waiting_.resize(waiting_.size() - children.size());
    if (has_parent_here(front)) {
      waiting_.push_back(std::move(made));
    } else {
      result_.contributions.push_back(std::move(made.contribution));
    }
  }

  static View view_of(const Waiting& waiting, const Stack& stack) {
    const Contribution& block = waiting.contribution;
    return block.values ? block.view() : View{stack.values.get() + waiting.offset, block.size, block.size};
  }

  /// Also finds where each child's unknowns go.
  void list_unknowns(Index front, std::span<const Waiting> children) {
    rows_.clear();
    columns_.clear();
    for (const auto& [child, offset] : children) {
      rows_.insert(rows_.end(), child.delayed_rows.begin(), child.delayed_rows.end());
      columns_.insert(columns_.end(), child.delayed_columns.begin(), child.delayed_columns.end());
    }
    const auto delayed = static_cast<Index>(rows_.size());
    for (Index pivot = tree_.first_pivots[front]; pivot < tree_.first_pivots[front + 1]; ++pivot)
      rows_.push_back(pivot);
    summed_ = static_cast<Index>(rows_.size());
    rows_.insert(rows_.end(), tree_.borders[front].begin(), tree_.borders[front].end());
    size_ = static_cast<Index>(rows_.size());
    if (is_lu_) columns_.insert(columns_.end(), rows_.begin() + delayed, rows_.end());
    for (Index place = delayed; place < size_; ++place) places_[rows_[place]] = place;

    maps_.clear();
    Index next_delayed = 0;
    for (const auto& [child, offset] : children) {
      for (Index index = 0; index < child.delayed(); ++index) maps_.push_back(next_delayed++);
      for (const Index unknown : tree_.borders[child.front]) maps_.push_back(places_[unknown]);
    }
  }

  /// Calls `visit(block, map, summed)` for each child, of whose unknowns the first `summed` are fully summed.
  template <class Visit>
  void for_each_child(std::span<const Waiting> children, const Stack& stack, Visit visit) {
    Index* map = maps_.data();
    for (const Waiting& child : children) {
      const View block = view_of(child, stack);
      visit(block, map, static_cast<Index>(std::lower_bound(map, map + block.rows, summed_) - map));
      map += block.rows;
    }
  }

  /// The fully summed rows and columns are assembled where they will stay, in the factor.
  void assemble_pivot_lines(Index front, std::span<const Waiting> children, const Stack& stack) {
    const std::int64_t count = stored_numbers(problem_.method, size_, summed_);
    panel_ = {factor_.push(count), size_, summed_};
    right_ = {panel_.column(summed_), size_ - summed_, summed_};
    std::fill_n(panel_.first, count, 0.0);
    const Arrowheads& lower = problem_.lower;
    const Arrowheads& upper = problem_.upper;
    for (Index pivot = tree_.first_pivots[front]; pivot < tree_.first_pivots[front + 1]; ++pivot) {
      const Index k = places_[pivot];
      for (std::int64_t at = lower.starts[pivot]; at < lower.starts[pivot + 1]; ++at)
        panel_(places_[lower.others[at]], k) = lower.values[at];
      if (!is_lu_) continue;
      for (std::int64_t at = upper.starts[pivot]; at < upper.starts[pivot + 1]; ++at) {
        const Index j = places_[upper.others[at]];
        (j < summed_ ? panel_(k, j) : right_(j - summed_, k)) = upper.values[at];
      }
    }
    for_each_child(children, stack, [&](View block, const Index* map, Index summed) {
      for (Index j = 0; j < summed; ++j) {
        const Index top = is_lu_ ? 0 : j;
        add_at(panel_.column(map[j]), map + top, block.column(j) + top, block.rows - top);
      }
      for (Index j = summed; is_lu_ && j < block.rows; ++j) {
        for (Index i = 0; i < summed; ++i) right_(map[j] - summed_, map[i]) += block(i, j);
      }
    });
  }

  Index eliminate(Index front) {
    // A root can delay nothing, so the rows of Schur unknowns must not count against its pivots.
    const bool is_root = tree_.parents[front] < 0;
    PivotRule rule = problem_.rule;
    rule.tested_rows = is_root ? summed_ : size_;
    Elimination done;
    if (is_lu_) {
      done = eliminate_lu(panel_, right_, rule, rows_.data(), columns_.data());
    } else if (problem_.method == Method::ldlt) {
      scratch_.top = 0;
      const View scaled{scratch_.push(std::int64_t{size_} * summed_), size_, summed_};
      done = eliminate_ldlt(panel_, scaled, rule, rows_.data(), panel_.column(summed_));
      right_ = scaled.block(summed_, 0, size_ - summed_, summed_);
    } else {
      done = eliminate_cholesky(panel_);
      right_ = panel_.block(summed_, 0, size_ - summed_, summed_);
    }
    FactorStatistics& statistics = result_.statistics;
    statistics.count_front(problem_.method, size_, done.pivots);
    statistics.count_pivots(done);
    statistics.delayed += summed_ - done.pivots;
    if (done.pivots < summed_ && (is_root || problem_.method == Method::cholesky))
      statistics.failed = (is_lu_ ? columns_ : rows_)[done.pivots];
    return done.pivots;
  }

  Waiting make_contribution(Index front, Index pivots) {
    Waiting made{{.front = front, .size = size_ - pivots}};
    Contribution& block = made.contribution;
    if (pivots < summed_) {
      block.delayed_rows.assign(rows_.begin() + pivots, rows_.begin() + summed_);
      const auto& columns = is_lu_ ? columns_ : rows_;
      block.delayed_columns.assign(columns.begin() + pivots, columns.begin() + summed_);
    }
    const std::int64_t count = std::int64_t{block.size} * block.size;
    if (has_parent_here(front)) {
      Stack& stack = stacks_.at(stack_of_[front - first_]);
      made.offset = stack.top;
      stack.push(count);
    } else if (count > 0) {
      block.values = allocate_doubles(count);
    }
    return made;
  }

  /// Sets the block to the delayed lines and -L U, so that it need not be cleared first.
  void update_contribution(Index pivots, View block) const {
    const Index delayed = summed_ - pivots;
    const Index border = size_ - summed_;
    for (Index j = 0; j < delayed; ++j) {
      std::copy_n(&panel_(pivots, pivots + j), block.rows, block.column(j));
      for (Index i = 0; is_lu_ && i < border; ++i) block(j, delayed + i) = right_(i, pivots + j);
    }
    const View left = panel_.block(summed_, 0, border, pivots);
    const View right = right_.block(0, 0, border, pivots);
    const View rest = block.block(delayed, delayed, border, border);
    is_lu_ ? dense::multiply(-1, left, false, right, true, 0, rest)
           : dense::subtract_lower(left, right, 0, rest);
  }

  void assemble_rest(std::span<const Waiting> children, const Stack& stack, Index pivots, View target) {
    for_each_child(children, stack, [&](View block, Index* map, Index summed) {
      for (Index i = summed; i < block.rows; ++i) map[i] -= pivots;
      for (Index j = summed; j < block.rows; ++j) {
        const Index top = is_lu_ ? summed : j;
        add_at(target.column(map[j]), map + top, block.column(j) + top, block.rows - top);
      }
    });
  }

  void keep_factor(Index pivots, std::int64_t offset) {
    if (pivots < summed_) close_gaps(pivots);
    factor_.top = offset + stored_numbers(problem_.method, size_, pivots);
    if (pivots == 0) return;
    result_.factor.fronts.push_back({pivots, size_ - pivots, offset});
    const auto keep = [&](const std::vector<Index>& unknowns, SubtreeFactor::Numbering& numbering) {
      numbering.unknowns.insert(numbering.unknowns.end(), unknowns.begin(), unknowns.begin() + pivots);
      numbering.borders.insert(numbering.borders.end(), unknowns.begin() + pivots, unknowns.end());
    };
    keep(rows_, result_.factor.rows);
    if (is_lu_) keep(columns_, result_.factor.columns);
  }

  /// Moves what follows the pivot columns up against them, over the delayed ones.
  void close_gaps(Index pivots) {
    if (!is_lu_) {
      std::copy_n(panel_.column(summed_), 2 * pivots, panel_.column(pivots));
      return;
    }
    scratch_.top = 0;
    const View upper{scratch_.push(std::int64_t{size_ - pivots} * pivots), size_ - pivots, pivots};
    for (Index k = 0; k < pivots; ++k) {
      for (Index j = pivots; j < summed_; ++j) upper(j - pivots, k) = panel_(k, j);
      std::copy_n(right_.column(k), right_.rows, upper.column(k) + summed_ - pivots);
    }
    std::copy_n(upper.first, scratch_.top, panel_.column(pivots));
  }

  void renumber(SubtreeFactor::Numbering& numbering) {
    for (const Index unknown : numbering.borders) places_[unknown] = -1;
    for (Index own = 0; own < std::ssize(numbering.unknowns); ++own) places_[numbering.unknowns[own]] = own;
    for (Index& unknown : numbering.borders) {
      if (places_[unknown] < 0) {
        places_[unknown] = static_cast<Index>(numbering.unknowns.size());
        numbering.unknowns.push_back(unknown);
      }
      unknown = places_[unknown];
    }
  }

  const Problem& problem_;
  const AssemblyTree& tree_;
  Index first_, end_;
  bool is_lu_;
  /// Each unknown's place in the current front; left over from others where it has none.
  std::unique_ptr<Index[]> places_;
  std::vector<std::uint8_t> stack_of_;
  std::array<Stack, 2> stacks_;
  Stack factor_, scratch_;
  std::vector<Waiting> waiting_;
  SubtreeResult result_;

  // The current front.
  Index size_ = 0;
  Index summed_ = 0;
  std::vector<Index> rows_, columns_, maps_;
  /// The update of the contribution is the product of their lower parts.
  View panel_, right_;
};

}  // namespace

SubtreeResult factor_subtree(const Problem& problem, Index first, Index end,
                             std::vector<Contribution> children) {
  return SubtreeWorker(problem, first, end, std::move(children)).run();
}

SubtreeResult outline_subtree(const Problem& problem, Index first, Index end) {
  const AssemblyTree& tree = problem.tree;
  SubtreeResult result;
  for (Index front = first; front < end; ++front) {
    result.statistics.count_front(problem.method, tree.size(front), tree.pivots(front));
    if (tree.parents[front] >= 0 && tree.parents[front] < end) continue;
    Contribution& made =
        result.contributions.emplace_back(Contribution{front, tree.size(front) - tree.pivots(front)});
    made.values = allocate_doubles(std::int64_t{made.size} * made.size);
  }
  return result;
}

}  // namespace triga::sparse
