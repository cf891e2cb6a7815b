#include "runtime/gathered_vector.hpp"

#include <algorithm>
#include <limits>

#include "runtime/engine/engine.hpp"
#include "runtime/engine/storage.hpp"
#include "runtime/error.hpp"
#include "runtime/vectors/gather_kernels.hpp"
#include "runtime/vectors/join.hpp"

namespace triga {
namespace {

/// Stands for a request for a whole share.
constexpr std::int32_t everything = -1;

/// The entries to ask of the rank that holds `share`. Packing most of a share costs more than sending it all.
std::vector<std::int32_t> request_from(IndexRange share, std::vector<bool>& kept) {
  std::vector<std::int32_t> request;
  for (std::int64_t index = share.begin; index < share.end; ++index) {
    if (kept[static_cast<std::size_t>(index)])
      request.push_back(static_cast<std::int32_t>(index - share.begin));
  }
  if (2 * std::ssize(request) <= share.size()) return request;
  std::fill(kept.begin() + share.begin, kept.begin() + share.end, true);
  return {everything};
}

bool is_everything(const std::vector<std::int32_t>& request) {
  return !request.empty() && request[0] == everything;
}

}  // namespace

GatherPlan::GatherPlan(Runtime& runtime, Tiling tiling, std::vector<bool> needed)
    : tiling_(std::move(tiling)), kept_(std::move(needed)) {
  if (tiling_.size() > std::numeric_limits<std::int32_t>::max())
    throw Error("a gathered vector has under 2^31 entries");
  Ranks& ranks = runtime.ranks();
  const IndexRange mine = tiling_.share();
  // A rank with no tiles has no task that could read anything.
  if (kept_.empty() || mine.empty()) kept_.assign(static_cast<std::size_t>(tiling_.size()), !mine.empty());
  std::fill(kept_.begin() + mine.begin, kept_.begin() + mine.end, true);

  std::vector<std::vector<std::int32_t>> requests(static_cast<std::size_t>(ranks.count()));
  for (int rank = 0; rank < ranks.count(); ++rank) {
    const IndexRange share = tiling_.share_of(rank);
    auto& request = requests[static_cast<std::size_t>(rank)];
    if (rank == ranks.rank()) {
      own_position_ = size_;
    } else {
      request = request_from(share, kept_);
    }
    const std::int64_t entries =
        rank == ranks.rank() || is_everything(request) ? share.size() : std::ssize(request);
    if (entries > 0) sources_.push_back({rank, entries});
    size_ += entries;
  }

  const auto wishes = ranks.exchange(requests);
  for (int rank = 0; rank < ranks.count(); ++rank) {
    const auto& wish = wishes[static_cast<std::size_t>(rank)];
    if (is_everything(wish)) {
      targets_.push_back({rank, mine.size()});
    } else if (!wish.empty()) {
      targets_.push_back({rank, std::ssize(wish), runtime.upload<std::int32_t>(wish)});
    }
  }
}

std::int32_t GatherPlan::position_of_tile(std::size_t tile) const {
  return static_cast<std::int32_t>(own_position_ + tiling_.tiles()[tile].begin - tiling_.share().begin);
}

std::vector<std::int32_t> GatherPlan::positions() const {
  std::vector<std::int32_t> positions(kept_.size());
  std::int32_t next = 0;
  for (std::size_t index = 0; index < kept_.size(); ++index) positions[index] = kept_[index] ? next++ : -1;
  return positions;
}

GatheredVector::GatheredVector(Runtime& runtime, std::shared_ptr<const GatherPlan> plan)
    : runtime_(&runtime),
      plan_(std::move(plan)),
      tags_{runtime.engine()->take_tags(1), runtime.engine()->take_tags(1)},
      in_place_(runtime.engine()->placement().accelerators.empty()) {
  const auto memory = in_place_ ? resident_buffer<double>(runtime, plan_->size()) : Buffer<double>();
  const auto buffer_at = [&](std::int64_t position, std::int64_t size) {
    return in_place_ ? resident_part(runtime, memory, position, size) : runtime.allocate<double>(size);
  };

  const Tiling& tiling = plan_->tiling();
  share_ = buffer_at(plan_->own_position_, tiling.share().size());
  if (in_place_) {
    own_ = PartitionedVector(runtime, tiling, share_);
  } else {
    own_ = PartitionedVector(TiledVector<double>(runtime, tiling));
    if (tiling.tiles().size() == 1) share_ = own_.tiles()[0];
  }

  std::int64_t position = 0;
  for (const auto& source : plan_->sources_) {
    parts_.push_back(source.rank == runtime.ranks().rank() ? share_ : buffer_at(position, source.entries));
    position += source.entries;
  }
  whole_ = parts_.size() == 1 ? share_ : buffer_at(0, plan_->size());
  for (const auto& target : plan_->targets_) {
    messages_.push_back(target.picks.size() > 0 ? runtime.allocate<double>(target.entries) : share_);
  }
}

void GatheredVector::fence(const Buffer<double>& whole, const std::vector<Buffer<double>>& parts) {
  // StarPU does not know that these buffers overlap.
  if (parts.size() < 2) return;
  std::vector storages{whole.storage().get()};
  for (const auto& part : parts) storages.push_back(part.storage().get());
  runtime_->engine()->backend().fence(storages);
}

const TiledVector<double>& GatheredVector::tiles_to_write() {
  if (std::exchange(is_current_, false) && in_place_) {
    fence(whole_, parts_);
    if (!own_.is_whole()) fence(share_, own_.tiles().tiles());
  }
  return own_.tiles();
}

const Buffer<double>& GatheredVector::share_to_write() {
  if (!in_place_) throw Error("beside accelerators, a gathered vector is written by tile");
  if (std::exchange(is_current_, false)) fence(whole_, parts_);
  return own_.whole();
}

void GatheredVector::join(const Buffer<double>& whole, const std::vector<Buffer<double>>& parts) {
  if (parts.size() > 1) detail::submit_join(*runtime_, whole, parts);
}

const Buffer<double>& GatheredVector::gathered() {
  if (std::exchange(is_current_, true)) return whole_;
  detail::Engine& engine = *runtime_->engine();
  if (!own_.is_whole()) join(share_, own_.tiles().tiles());
  for (std::size_t index = 0; index < parts_.size(); ++index) {
    const int source = plan_->sources_[index].rank;
    if (source != engine.ranks().rank())
      engine.receive(*parts_[index].storage(), source, tag(source, engine.ranks().rank()));
  }
  for (std::size_t index = 0; index < messages_.size(); ++index) {
    const auto& target = plan_->targets_[index];
    if (target.picks.size() > 0) {
      runtime_->submit(detail::gather_pick, read(share_), read(target.picks), write(messages_[index]));
    }
    engine.backend().send(*messages_[index].storage(), target.rank, tag(engine.ranks().rank(), target.rank));
  }
  join(whole_, parts_);
  return whole_;
}

}  // namespace triga
