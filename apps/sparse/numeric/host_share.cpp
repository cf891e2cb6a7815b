#include "apps/sparse/numeric/host_share.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "apps/sparse/numeric/subtree.hpp"

namespace triga::sparse {
namespace {

/// Where its rows are, where its values are, and their count.
constexpr int run_length = 3;

}  // namespace

HostShare::HostShare(const Problem& problem, const TiledFront& front, std::span<HostChild> children, int rank,
                     bool may_pack)
    : is_symmetric_(problem.is_symmetric()), rank_(rank), cuts_(front.cuts), entries_(front.tiles.size()) {
  const AssemblyTree& tree = problem.tree;
  for (Index pivot = 0; pivot < tree.pivots(front.front); ++pivot) {
    const Index unknown = front.rows[pivot];
    for (const Arrowheads* arrows : {&problem.lower, &problem.upper}) {
      for (std::int64_t at = arrows->starts[unknown]; at < arrows->starts[unknown + 1]; ++at) {
        const int other = front.place_of(tree, arrows->others[at]);
        const auto [row, column] =
            arrows == &problem.lower ? std::pair(other, pivot) : std::pair(pivot, other);
        const int i = tile_of(row);
        const int j = tile_of(column);
        if (front(i, j).owner == rank)
          entries_[slot(i, j)].push_back({row - cuts_[i], column - cuts_[j], arrows->values[at]});
      }
      if (is_symmetric_) break;
    }
  }
  int next_delayed = tree.pivots(front.front);
  for (HostChild& child : children) {
    const int first_delayed = std::exchange(next_delayed, next_delayed + child.contribution.delayed());
    if (child.rank != rank && !may_pack) continue;
    std::vector<int> places(child.contribution.delayed());
    std::iota(places.begin(), places.end(), first_delayed);
    for (const Index unknown : tree.borders[child.contribution.front])
      places.push_back(front.place_of(tree, unknown));
    add_child(child, std::move(places));
  }
}

void HostShare::fill(int i, int j, View tile) const {
  std::fill_n(tile.first, tile.stride * tile.columns, 0.0);
  for (const auto& [row, column, value] : entries_[slot(i, j)]) tile(row, column) = value;
  for (const Child& child : children_) {
    const auto rows = child.in_tile[i];
    if (child.rank != rank_ || rows.empty()) continue;
    const View block = child.contribution.view();
    for (const Index column : child.in_tile[j]) {
      double* target = tile.column(child.offsets[column]);
      if (child.contribution.delayed() > 0) {
        for (const Index row : rows) target[child.offsets[row]] += entry_of(child, row, column);
      } else {
        const Index first = is_triangle(child, i, j) ? column : rows.front();
        add_at(target, &child.offsets[first], &block(first, column), rows.back() + 1 - first);
      }
    }
  }
}

std::int64_t HostShare::packed_size(int i, int j, int rank) const {
  const std::int64_t width = cuts_[j + 1] - cuts_[j];
  const std::int64_t entries = rank == rank_ ? std::ssize(entries_[slot(i, j)]) : 0;
  std::int64_t size = entries > 0 ? run_length * width + 2 * entries : 0;
  for (const Child& child : children_) {
    const std::int64_t rows = std::ssize(child.in_tile[i]);
    const std::int64_t columns = std::ssize(child.in_tile[j]);
    if (child.rank != rank || rows * columns == 0) continue;
    size += run_length * columns + rows + (is_triangle(child, i, j) ? rows * (rows + 1) / 2 : rows * columns);
  }
  return size > 0 ? width + 1 + size : 0;
}

void HostShare::pack(int i, int j, std::span<double> packed) const {
  const int width = cuts_[j + 1] - cuts_[j];
  std::vector<Entry> entries = entries_[slot(i, j)];
  std::ranges::sort(entries, {}, &Entry::column);
  const auto is_packed = [&](const Child& child) {
    return child.rank == rank_ && !child.in_tile[i].empty() && !child.in_tile[j].empty();
  };

  // For each column its runs are counted, and then this is where its next one goes.
  std::vector<std::int64_t> next_run(width + 1, entries.empty() ? 0 : run_length);
  for (const Child& child : children_) {
    if (!is_packed(child)) continue;
    for (const Index column : child.in_tile[j]) next_run[child.offsets[column]] += run_length;
  }
  std::exclusive_scan(next_run.begin(), next_run.end(), next_run.begin(), std::int64_t{width} + 1);
  std::ranges::copy(next_run, packed.begin());
  std::int64_t end = next_run.back();
  const auto add_run = [&](int column, std::int64_t rows, std::int64_t count) {
    for (const std::int64_t number : {rows, end, count})
      packed[next_run[column]++] = static_cast<double>(number);
    return packed.subspan(std::exchange(end, end + count), count);
  };

  std::int64_t first_row = end;
  for (const Entry& entry : entries) packed[end++] = entry.row;
  auto next = entries.begin();
  for (int column = 0; column < width && !entries.empty(); ++column) {
    const auto count = std::ranges::upper_bound(next, entries.end(), column, {}, &Entry::column) - next;
    for (double& value : add_run(column, first_row + (next - entries.begin()), count)) value = next++->value;
  }
  for (const Child& child : children_) {
    if (!is_packed(child)) continue;
    auto rows = child.in_tile[i];
    first_row = end;
    for (const Index row : rows) packed[end++] = child.offsets[row];
    for (const Index column : child.in_tile[j]) {
      const auto values = add_run(child.offsets[column], first_row, std::ssize(rows));
      if (child.contribution.delayed() > 0) {
        std::ranges::transform(rows, values.begin(), [&](Index row) { return entry_of(child, row, column); });
      } else {
        std::copy_n(&child.contribution.view()(rows.front(), column), rows.size(), values.begin());
      }
      if (!is_triangle(child, i, j)) continue;
      rows = rows.subspan(1);
      ++first_row;
    }
  }
}

int HostShare::tile_of(int place) const {
  return static_cast<int>(std::ranges::upper_bound(cuts_, place) - cuts_.begin()) - 1;
}

bool HostShare::is_triangle(const Child& child, int i, int j) const {
  return is_symmetric_ && i == j && child.contribution.delayed() == 0;
}

double HostShare::entry_of(const Child& child, Index row, Index column) const {
  // Delayed pivots are out of order, so some entries come from across the diagonal.
  const View block = child.contribution.view();
  return is_symmetric_ && row < column ? block(column, row) : block(row, column);
}

void HostShare::add_child(HostChild& child, std::vector<int> places) {
  std::vector<Index> tiles;
  for (int& place : places) place -= cuts_[tiles.emplace_back(tile_of(place))];
  children_.push_back({std::move(child.contribution), child.rank,
                       members_of_groups(tiles, static_cast<Index>(cuts_.size()) - 1), std::move(places)});
}

}  // namespace triga::sparse
