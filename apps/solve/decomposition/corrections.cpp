#include "apps/solve/decomposition/corrections.hpp"

#include <algorithm>
#include <utility>

#include "runtime/engine/core_task.hpp"

namespace triga::solve::decomposition {
namespace {

/// The least range that holds this rank's items.
IndexRange own_items(const Layout& layout) {
  IndexRange items;
  for (auto slot = layout.tiling().share().begin; slot < layout.tiling().share().end; ++slot) {
    const std::int64_t item = layout.item_at(slot);
    if (item >= 0)
      items = {items.empty() ? item : std::min(items.begin, item), std::max(items.end, item + 1)};
  }
  return items;
}

}  // namespace

Correction::Correction(const Domain& domain, const Layout& space, const SparseMatrix& restriction,
                       const SparseMatrix& extension, Solve solve)
    : runtime_(domain.runtime),
      restriction_(domain.runtime, restriction, space, domain.layout),
      restricted_matrix_(domain.runtime, product(restriction, domain.matrix, own_items(space)), space,
                         domain.layout),
      extension_(domain.runtime, extension, domain.layout, space),
      solve_(std::move(solve)),
      local_(domain.runtime, space.tiling()) {}

void Correction::begin(const Vector& z, const Vector& r) {
  {
    const OnCores on_cores(runtime_);
    restriction_.multiply(local_, r);
  }
  solve_(local_);
  const OnCores on_cores(runtime_);
  extension_.multiply(z, local_);
}

void Correction::apply(const Vector& z, const Vector& r) {
  {
    const OnCores on_cores(runtime_);
    restriction_.multiply(local_, r);
    restricted_matrix_.accumulate(local_, -1, z);
  }
  solve_(local_);
  const OnCores on_cores(runtime_);
  extension_.accumulate(z, 1, local_);
}

SparseMatrix picking(Index unknowns, const Patches& patches, const Weight& weight) {
  SparseMatrix picks;
  for (Index subdomain = 0; subdomain < std::ssize(patches); ++subdomain) {
    for (const Index unknown : patches[subdomain]) {
      if (const double value = weight ? weight(subdomain, unknown) : 1; value != 0) {
        picks.columns.push_back(unknown);
        picks.values.push_back(value);
      }
      picks.row_starts.push_back(std::ssize(picks.values));
    }
  }
  picks.size = std::max(unknowns, static_cast<Index>(picks.row_starts.size() - 1));
  picks.row_starts.resize(picks.size + 1, std::ssize(picks.values));
  return picks;
}

std::shared_ptr<Correction> correct_on_patches(const Domain& domain, const Patches& patches,
                                               std::shared_ptr<const LocalSolver> solver,
                                               const Weight& weight) {
  const Index unknowns = domain.matrix.size;
  const Layout& space = solver->layout();
  return std::make_shared<Correction>(
      domain, space, picking(unknowns, patches), transposed(picking(unknowns, patches, weight)),
      [solver = std::move(solver)](const Vector& local) { solver->solve(local); });
}

std::shared_ptr<Correction> correct_globally(const Domain& domain, const SparseMatrix& restriction,
                                             std::span<const Index> subdomain_of_row, Factorisation factor) {
  const Layout space(domain.runtime, domain.subdomains, subdomain_of_row, Layout::Cuts::between_subdomains);
  const auto solve = [space,
                      shared = std::make_shared<Factorisation>(std::move(factor))](const Vector& local) {
    std::vector<double> whole = space.collect(local);
    shared->apply_inverse(whole);
    space.assign(local, whole);
  };
  return std::make_shared<Correction>(domain, space, restriction, transposed(restriction), solve);
}

SparseMatrix product(const SparseMatrix& left, const SparseMatrix& right, IndexRange rows) {
  SparseMatrix result{.size = std::max(left.size, right.size)};
  std::vector<double> sums(right.size);
  std::vector<Index> last_row(right.size, -1);
  for (Index row = 0; row < result.size; ++row) {
    const std::int64_t start = result.entries();
    const IndexRange factors =
        rows.contains(row) ? IndexRange{left.row_starts[row], left.row_starts[row + 1]} : IndexRange{};
    for (auto factor = factors.begin; factor < factors.end; ++factor) {
      const Index middle = left.columns[factor];
      for (auto entry = right.row_starts[middle]; entry < right.row_starts[middle + 1]; ++entry) {
        const Index column = right.columns[entry];
        if (std::exchange(last_row[column], row) != row) result.columns.push_back(column);
        sums[column] += left.values[factor] * right.values[entry];
      }
    }
    std::sort(result.columns.begin() + start, result.columns.end());
    for (const Index column : std::span(result.columns).subspan(start))
      result.values.push_back(std::exchange(sums[column], 0));
    result.row_starts.push_back(std::ssize(result.values));
  }
  return result;
}

SparseMatrix mirrored(const SparseMatrix& matrix) {
  std::vector<Entry> entries;
  for (Index row = 0; row < matrix.size; ++row) {
    for (auto entry = matrix.row_starts[row]; entry < matrix.row_starts[row + 1]; ++entry) {
      const Index column = matrix.columns[entry];
      if (column <= row) entries.push_back({row, column, matrix.values[entry]});
      if (column < row) entries.push_back({column, row, matrix.values[entry]});
    }
  }
  return from_entries(matrix.size, entries);
}

}  // namespace triga::solve::decomposition
