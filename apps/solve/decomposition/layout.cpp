#include "apps/solve/decomposition/layout.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

#include "apps/krylov/basis.hpp"
#include "runtime/engine/core_task.hpp"
#include "runtime/engine/resources.hpp"
#include "runtime/error.hpp"
#include "runtime/support/numbers.hpp"

namespace triga::solve::decomposition {
namespace {

/// Of a matrix, or of a panel of Krylov vectors.
constexpr std::int64_t row_bytes = 128;
constexpr std::int64_t tiles_per_worker = 4;

/// Long enough for a quick sum, and short enough that few slots go unused.
std::int64_t choose_block_size(std::size_t items, int subdomains) {
  return static_cast<std::int64_t>(std::bit_floor(std::clamp<std::size_t>(items / subdomains / 16, 1, 1024)));
}

}  // namespace

Layout::Layout(Runtime& runtime, int subdomains, std::span<const Index> subdomain_of_item, Cuts cuts)
    : ranks_(&runtime.ranks()), subdomain_slots_(subdomains) {
  const std::int64_t block = choose_block_size(subdomain_of_item.size(), subdomains);
  const Tiling by_rank(subdomains, 1, ranks_->rank(), ranks_->count());
  own_subdomains_ = by_rank.share();
  std::vector<std::int64_t> blocks(subdomains);
  for (const Index subdomain : subdomain_of_item) ++blocks[subdomain];
  for (std::int64_t& count : blocks) count = divide_up(count, block);

  // A tiling gives all ranks equal shares.
  std::int64_t share = block;
  std::vector<std::int64_t> offsets(subdomains);
  for (int rank = 0; rank < ranks_->count(); ++rank) {
    std::int64_t used = 0;
    for (auto subdomain = by_rank.share_of(rank).begin; subdomain < by_rank.share_of(rank).end; ++subdomain) {
      offsets[subdomain] = std::exchange(used, used + blocks[subdomain] * block);
    }
    share = std::max(share, used);
  }
  if (share * ranks_->count() > std::numeric_limits<Index>::max()) {
    throw Error("the subdomains have 2^31 unknowns or more together; use less overlap");
  }
  for (int rank = 0; rank < ranks_->count(); ++rank) {
    for (auto subdomain = by_rank.share_of(rank).begin; subdomain < by_rank.share_of(rank).end; ++subdomain) {
      subdomain_slots_[subdomain] = {rank * share + offsets[subdomain], rank * share + offsets[subdomain]};
    }
  }

  tiling_ = Tiling(share * ranks_->count(), block, ranks_->rank(), ranks_->count());
  own_items_.assign(share, -1);
  for (Index item = 0; item < std::ssize(subdomain_of_item); ++item) {
    const std::int64_t slot = subdomain_slots_[subdomain_of_item[item]].end++;
    slot_of_item_.push_back(static_cast<Index>(slot));
    if (tiling_.share().contains(slot)) own_items_[slot - tiling_.share().begin] = item;
  }
  if (cuts == Cuts::between_subdomains) {
    cut_between_subdomains(resources_of(runtime).workers);
  } else {
    cut_anywhere(runtime);
  }
}

void Layout::cut_anywhere(const Runtime& runtime) {
  const IndexRange share = tiling_.share();
  std::int64_t bytes = runtime.tile_bytes(share.size() * row_bytes);
  const Resources resources = resources_of(runtime);
  if (worker_mix(runtime).gpus == resources.workers && !resources.tile_bytes) {
    // Each tile crosses the bus by itself. There is room for rows that are far longer than usual.
    bytes = std::max(bytes, std::min({divide_up(share.size(), resources.workers) * row_bytes, 1024 * mebibyte,
                                      resources.task_bytes / 8}));
  }
  const std::int64_t rows = std::max<std::int64_t>(1, bytes / row_bytes);
  if (rows < krylov::Basis::block_size) return tiling_.cut_evenly(rows);
  // Between the blocks of GMRES's sums, so that their bits do not depend on the tiles.
  const std::int64_t blocks = divide_up(share.size(), krylov::Basis::block_size);
  const std::int64_t tiles = divide_up(share.size(), rows);
  for (std::int64_t tile = 0; tile < tiles; ++tile) {
    tiling_.cut(std::min(share.end,
                         share.begin + even_part({0, blocks}, tile, tiles).end * krylov::Basis::block_size));
  }
}

void Layout::cut_between_subdomains(int workers) {
  const std::int64_t least = tiling_.share().size() / (workers == 1 ? 1 : tiles_per_worker * workers);
  for (auto subdomain = own_subdomains_.begin; subdomain < own_subdomains_.end; ++subdomain) {
    const IndexRange slots = subdomain_slots_[subdomain];
    const bool is_worth_a_task =
        slots.begin > tiling_.uncut() && (slots.begin + slots.end) / 2 > tiling_.uncut() + least;
    if (!slots.empty() && is_worth_a_task) tiling_.cut(slots.begin);
  }
  tiling_.cut(tiling_.share().end);
}

std::vector<double> Layout::collect(const Vector& vector) const {
  const std::vector<double> slots = ranks_->all_gather<double>(vector.to_host());
  std::vector<double> items(slot_of_item_.size());
  std::ranges::transform(slot_of_item_, items.begin(), [&](Index slot) { return slots[slot]; });
  return items;
}

void Layout::assign(const Vector& vector, std::span<const double> items) const {
  std::vector<double> share(own_items_.size());
  std::ranges::transform(own_items_, share.begin(), [&](Index item) { return item < 0 ? 0 : items[item]; });
  vector.assign(share);
}

}  // namespace triga::solve::decomposition
