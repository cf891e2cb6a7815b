#include "apps/gemm/checkpoint/regions.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "runtime/support/partition.hpp"

namespace triga::gemm {
namespace {

std::vector<std::int64_t> cuts_along(IndexRange Block::*axis, const Block& whole,
                                     std::span<const Region> known) {
  std::vector<std::int64_t> cuts{(whole.*axis).begin, (whole.*axis).end};
  for (const Region& region : known)
    cuts.insert(cuts.end(), {(region.block.*axis).begin, (region.block.*axis).end});
  std::ranges::sort(cuts);
  cuts.erase(std::unique(cuts.begin(), cuts.end()), cuts.end());
  return cuts;
}

}  // namespace

std::vector<Region> cover(const Block& whole, std::span<const Region> known) {
  const auto rows = cuts_along(&Block::rows, whole, known);
  const auto columns = cuts_along(&Block::columns, whole, known);
  const auto place = [](const auto& cuts, std::int64_t cut) {
    return std::ranges::lower_bound(cuts, cut) - cuts.begin();
  };
  std::vector<std::vector<const Region*>> in_strip(columns.size());
  for (const Region& region : known) {
    for (auto j = place(columns, region.block.columns.begin); columns[j] < region.block.columns.end; ++j)
      in_strip[j].push_back(&region);
  }

  std::vector<Region> regions;
  // The latest region with these rows and terms, which the next strip of columns may widen.
  std::map<std::tuple<std::int64_t, std::int64_t, std::int64_t>, std::size_t> latest;
  for (std::size_t j = 0; j + 1 < columns.size(); ++j) {
    std::vector<std::int64_t> terms(rows.size() - 1, Region::untouched);
    for (const Region* region : in_strip[j]) {
      for (auto i = place(rows, region->block.rows.begin); rows[i] < region->block.rows.end; ++i)
        terms[i] = std::max(terms[i], region->terms);
    }
    for (std::size_t first = 0, end = 0; first < terms.size(); first = end) {
      while (end < terms.size() && terms[end] == terms[first]) ++end;
      const auto [found, is_new] = latest.try_emplace({rows[first], rows[end], terms[first]});
      if (is_new || regions[found->second].block.columns.end != columns[j]) {
        found->second = regions.size();
        regions.push_back({{{rows[first], rows[end]}, {columns[j], columns[j]}}, terms[first]});
      }
      regions[found->second].block.columns.end = columns[j + 1];
    }
  }
  return regions;
}

std::vector<Region> regions_of_rank(std::span<const Region> regions, std::int64_t terms,
                                    std::span<const double> weights, int rank) {
  const auto work_of = [&](const Region& region) {
    // Reading and writing a number takes about as long as this many terms.
    constexpr std::int64_t copying = 200;
    return static_cast<double>(region.block.size()) *
           static_cast<double>(terms - std::max<std::int64_t>(region.terms, 0) + copying);
  };
  double total = 0;
  for (const Region& region : regions) total += work_of(region);
  const std::vector<double> ends = exact_share_ends(total, weights);
  const double begin = rank > 0 ? ends[rank - 1] : 0;
  const double end = ends[rank];

  std::vector<Region> mine;
  double start = 0;
  for (Region region : regions) {
    const double work = work_of(region);
    auto& [rows, columns] = region.block;
    IndexRange& longer = rows.size() > columns.size() ? rows : columns;
    const auto cut_at = [&](double mark) -> std::int64_t {
      if (mark >= start + work) return longer.end;
      return longer.begin +
             std::llround(std::max(0.0, mark - start) / work * static_cast<double>(longer.size()));
    };
    longer = IndexRange{cut_at(begin), cut_at(end)};
    if (!longer.empty()) mine.push_back(region);
    start += work;
  }
  return mine;
}

}  // namespace triga::gemm
