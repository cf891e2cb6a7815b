#include <array>
#include <cmath>
#include <numeric>

#include "apps/gemm/plan/plan.hpp"
#include "runtime/support/partition.hpp"

namespace triga::gemm {
namespace {

/// The share of a node's budget that holds the kept block or panel; the rest is for tiles that stream past.
constexpr double kept_share = 0.6;
constexpr int balancing_rounds = 6;
/// For a whole conversion on a few cores.
constexpr double seconds_per_text_value = 2e-8;

double real(std::int64_t number) {
  return static_cast<double>(number);
}

/// Cuts `block` in two along its longer side, again and again, so that areas follow `weights`.
void bisect(const Block& block, std::span<const double> weights, std::vector<Block>& slices) {
  if (weights.size() == 1) return slices.push_back(block);
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  const auto count = static_cast<std::size_t>(share_ends_by_cost(weights, std::array{1.0, 1.0}).front());
  const double first = std::accumulate(weights.begin(), weights.begin() + count, 0.0);

  const auto side = block.rows.size() > block.columns.size() ? &Block::rows : &Block::columns;
  Block before = block;
  Block after = block;
  (before.*side).end = (after.*side).begin =
      (block.*side).begin + std::llround(real((block.*side).size()) * first / total);
  bisect(before, weights.first(count), slices);
  bisect(after, weights.subspan(count), slices);
}

class Planner {
 public:
  Planner(const Shape& shape, Precision precision, const Cluster& cluster)
      : whole_{{0, shape.m}, {0, shape.n}},
        k_(real(shape.k)),
        element_bytes_(real(bytes_of(precision))),
        cluster_(cluster),
        by_speed_(cluster.nodes.size()) {
    std::iota(by_speed_.begin(), by_speed_.end(), 0);
    std::ranges::stable_sort(by_speed_, std::greater(), [&](std::size_t index) {
      return std::pair(cluster.nodes[index].gflops, cluster.nodes[index].memory);
    });
  }

  /// Equal slices for the `count` fastest nodes.
  [[nodiscard]] Assignment uniform(std::int64_t count) const {
    std::vector<Block> slices;
    slices.reserve(static_cast<std::size_t>(count));
    for (std::int64_t index = 0; index < count; ++index) slices.push_back(grid_part(whole_, index, count));
    return with_jobs_for(slices);
  }

  /// Slices for the `count` fastest nodes that start out in proportion to their speeds, and are then
  /// corrected for what else makes a job late.
  [[nodiscard]] Assignment non_uniform(std::int64_t count) const {
    std::vector<double> weights;
    weights.reserve(static_cast<std::size_t>(count));
    for (std::int64_t index = 0; index < count; ++index) weights.push_back(node(index).gflops);
    Assignment best = uniform(count);
    for (int round = 0; round < balancing_rounds; ++round) {
      std::vector<Block> slices;
      bisect(whole_, weights, slices);
      const Assignment next = with_jobs_for(slices);
      if (next.seconds < best.seconds) best = next;
      for (std::int64_t index = 0; index < count; ++index) {
        if (slices[index].empty()) continue;
        const double time_left = next.seconds - real(index) * cluster_.launch_seconds;
        weights[index] *= std::clamp(time_left / seconds_for(slices[index], node(index), count), 0.5, 4.0);
      }
    }
    return best;
  }

  [[nodiscard]] Assignment single() const {
    Assignment best;
    for (std::size_t index = 0; index < cluster_.nodes.size() && !whole_.empty(); ++index) {
      const double seconds = cluster_.launch_seconds + seconds_for(whole_, cluster_.nodes[index], 1);
      if (index == 0 || seconds < best.seconds)
        best = {.jobs = {{index, whole_, seconds}}, .seconds = seconds};
    }
    return best;
  }

  [[nodiscard]] Assignment best_subset(Assignment (Planner::*assign)(std::int64_t) const) const {
    Assignment best = single();
    const auto nodes = std::ssize(by_speed_);
    // Later jobs would not even have started by the time the best plan ends.
    for (std::int64_t count = 2; count <= nodes && real(count) * cluster_.launch_seconds < best.seconds;
         ++count) {
      const Assignment next = (this->*assign)(count);
      if (next.seconds < best.seconds) best = next;
    }
    return best;
  }

 private:
  [[nodiscard]] const Node& node(std::int64_t position) const { return cluster_.nodes[by_speed_[position]]; }

  [[nodiscard]] Assignment with_jobs_for(const std::vector<Block>& slices) const {
    const auto jobs = std::ranges::count_if(slices, [](const Block& slice) { return !slice.empty(); });
    Assignment assignment;
    for (std::int64_t index = 0; index < std::ssize(slices); ++index) {
      if (slices[index].empty()) continue;
      const double start = real(std::ssize(assignment.jobs) + 1) * cluster_.launch_seconds;
      assignment.jobs.push_back(
          {by_speed_[index], slices[index], start + seconds_for(slices[index], node(index), jobs)});
      assignment.seconds = std::max(assignment.seconds, assignment.jobs.back().seconds);
    }
    return assignment;
  }

  /// Reading, multiplying and writing a slice, while `jobs` in all share the file system.
  [[nodiscard]] double seconds_for(const Block& slice, const Node& on, std::int64_t jobs) const {
    const double m = real(slice.rows.size());
    const double n = real(slice.columns.size());
    const double kept = kept_share * real(on.budget()) / element_bytes_;
    const double edge = std::sqrt(kept);
    const double read =
        std::min({m * k_ + k_ * n * std::ceil(m * k_ / kept), k_ * n + m * k_ * std::ceil(k_ * n / kept),
                  m * k_ * std::ceil(n / edge) + k_ * n * std::ceil(m / edge)});
    const double bandwidth = std::min(cluster_.node_bandwidth, cluster_.total_bandwidth / real(jobs));
    // A faster node needs a larger slice to near its peak: 15 TFLOPS reach 93% at 5120 x 5120.
    const double half_speed_edge = 3 * std::sqrt(on.gflops);
    const double slowdown = 1 + half_speed_edge * (1 / m + 1 / n) / 2;
    const double flops_per_second = on.gflops * 1e9 * sizeof(double) / element_bytes_;
    return (read + m * n) * element_bytes_ / bandwidth + 2 * m * n * k_ * slowdown / flops_per_second;
  }

  Block whole_;
  double k_;
  double element_bytes_;
  const Cluster& cluster_;
  std::vector<std::size_t> by_speed_;
};

}  // namespace

std::vector<Assignment> assign_slices(const Shape& shape, Precision precision, const Cluster& cluster) {
  const Planner planner(shape, precision, cluster);
  const auto all = std::ssize(cluster.nodes);
  std::vector<Assignment> assignments{planner.single(), planner.uniform(all), planner.non_uniform(all),
                                      planner.best_subset(&Planner::uniform),
                                      planner.best_subset(&Planner::non_uniform)};
  for (std::size_t index = 0; index < assignments.size(); ++index)
    assignments[index].name = assignment_names.at(index);
  return assignments;
}

double predict_conversions(const Operands& operands, const Output& output, const Cluster& cluster) {
  const auto seconds_for = [&](double elements, bool is_text) {
    const double bandwidth = std::min(cluster.node_bandwidth, cluster.total_bandwidth);
    return elements *
           (2 * real(bytes_of(operands.precision)) / bandwidth + (is_text ? seconds_per_text_value : 0));
  };
  const auto parsing = [&](const Matrix& matrix) {
    return matrix.is_text ? seconds_for(real(matrix.rows()) * real(matrix.columns()), true) : 0;
  };
  const double before = parsing(operands.a) +
                        (operands.b.source == operands.a.source ? 0 : parsing(operands.b)) +
                        (operands.c ? parsing(*operands.c) : 0);
  const bool writes_text =
      output.format() == Output::Format::text || output.format() == Output::Format::gzipped_text;
  return before + seconds_for(real(operands.a.rows()) * real(operands.b.columns()), writes_text) +
         (before > 0 ? 2 : 1) * cluster.launch_seconds;
}

}  // namespace triga::gemm
