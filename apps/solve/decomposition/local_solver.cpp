#include "apps/solve/decomposition/local_solver.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/engine/core_task.hpp"

namespace triga::solve::decomposition {
namespace {

constexpr Codelet factor_task = core_task("subdomain_factor");
constexpr Codelet solve_task = core_task("subdomain_solve");

std::vector<Index> subdomain_of_items(const Patches& patches) {
  std::vector<Index> subdomains;
  for (Index subdomain = 0; subdomain < std::ssize(patches); ++subdomain) {
    subdomains.insert(subdomains.end(), patches[subdomain].size(), subdomain);
  }
  return subdomains;
}

Factorisation factor_block(const SparseMatrix& matrix, std::span<const Index> patch,
                           std::span<const Index> kept) {
  triga::solve::Options options;
  for (const Index unknown : kept) {
    options.schur_unknowns.push_back(
        static_cast<Index>(std::ranges::lower_bound(patch, unknown) - patch.begin()));
  }
  return factor_nearby(submatrix(matrix, patch),
                       [&](const SparseMatrix& block) { return Factorisation(block, options); });
}

}  // namespace

Factorisation factor_nearby(const SparseMatrix& matrix,
                            const std::function<Factorisation(const SparseMatrix&)>& factor) {
  try {
    return factor(matrix);
  } catch (const SingularMatrix&) {
    // With a smaller shift, rounding in the solves stalls GMRES. The whole system is equilibrated, so a block
    // that has cancelled to nothing still has a scale.
    const double shift = 1e-6 * std::max(1.0, infinity_norm(matrix));
    std::vector<Entry> entries;
    for (Index row = 0; row < matrix.size; ++row) {
      entries.push_back({row, row, shift});
      for (auto entry = matrix.row_starts[row]; entry < matrix.row_starts[row + 1]; ++entry) {
        entries.push_back({row, matrix.columns[entry], matrix.values[entry]});
      }
    }
    try {
      return factor(from_entries(matrix.size, entries));
    } catch (const SingularMatrix&) {
      // Its own message would name a row of the block.
      throw Error("a subdomain's matrix is singular; try another number of --subdomains, or --method auto");
    }
  }
}

LocalSolver::LocalSolver(Runtime& runtime, const SparseMatrix& matrix, const Patches& patches,
                         const Patches& kept)
    : runtime_(runtime),
      layout_(runtime, static_cast<int>(patches.size()), subdomain_of_items(patches),
              Layout::Cuts::between_subdomains),
      factors_(std::make_shared<std::vector<std::optional<Factorisation>>>(patches.size())) {
  submit_and_wait(runtime, [&] {
    for (auto subdomain = layout_.own_subdomains().begin; subdomain < layout_.own_subdomains().end;
         ++subdomain) {
      if (patches[subdomain].empty()) continue;
      // As for a mesh in three dimensions.
      const double flops = 8 * std::pow(static_cast<double>(patches[subdomain].size()), 2);
      submit_on_core(runtime, factor_task, flops, [&, subdomain] {
        (*factors_)[subdomain] = factor_block(matrix, patches[subdomain],
                                              kept.empty() ? std::span<const Index>() : kept[subdomain]);
      });
    }
  });
  std::int64_t own_nonzeros = 0;
  for (const auto& factor : *factors_) own_nonzeros += factor ? factor->summary().factor_nonzeros : 0;
  for (const std::int64_t nonzeros : runtime.ranks().from_each(own_nonzeros)) factor_nonzeros_ += nonzeros;
}

void LocalSolver::solve(const Vector& local) const {
  struct Block {
    std::int64_t subdomain;
    std::int64_t offset;
    std::int64_t size;
  };
  auto subdomain = layout_.own_subdomains().begin;
  for (std::size_t tile = 0; tile < local.tile_count(); ++tile) {
    const IndexRange tile_slots = layout_.tiling().tiles()[tile];
    std::vector<Block> blocks;
    for (; subdomain < layout_.own_subdomains().end; ++subdomain) {
      const IndexRange slots = layout_.slots_of_subdomain(subdomain);
      if (slots.end > tile_slots.end) break;
      if (!slots.empty()) blocks.push_back({subdomain, slots.begin - tile_slots.begin, slots.size()});
    }
    if (blocks.empty()) continue;
    const auto solve_blocks = [factors = factors_, blocks](std::span<double> values) {
      for (const Block& block : blocks)
        (*factors)[block.subdomain]->apply_inverse(values.subspan(block.offset, block.size));
    };
    double flops = 0;
    for (const Block& block : blocks)
      flops += 4 * static_cast<double>(factor(block.subdomain).summary().factor_nonzeros);
    submit_on_core(runtime_, solve_task, flops, solve_blocks, update(local[tile]));
  }
}

}  // namespace triga::solve::decomposition
