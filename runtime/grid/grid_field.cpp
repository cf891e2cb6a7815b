#include "runtime/grid_field.hpp"

#include <optional>
#include <utility>

#include "runtime/engine/engine.hpp"
#include "runtime/engine/storage.hpp"
#include "runtime/error.hpp"
#include "runtime/grid/copy_task.hpp"
#include "runtime/grid/grid_kernels.hpp"
#include "runtime/grid/halo_mailbox.hpp"
#include "runtime/grid/regrid.hpp"

namespace triga {

template <class Real>
struct GridField<Real>::Exchange {
  explicit Exchange(const GridField& field) {
    if (detail::HaloMailbox<Real>::suits(field.grid(), field.components())) {
      mailbox.emplace(field.grid(), field.components());
      return;
    }
    const detail::HaloPlan& plan = field.grid().halo_plan();
    Runtime& runtime = field.grid().runtime();
    first_tag = runtime.engine()->take_tags(plan.tag_count);
    const int components = field.components();
    for (const auto& link : plan.links) messages.push_back(runtime.allocate<Real>(components * link.size));
    for (std::size_t tile = 0; tile < plan.tiles.size(); ++tile) {
      const std::int64_t size = field.grid().tiles()[tile].size;
      auto& pack = packing.emplace_back();
      const int source = pack.add_buffer(Operand(read(field[tile])));
      for (const std::size_t link : plan.tiles[tile].outgoing) {
        pack.add_copies(source, pack.add_buffer(Operand(write(messages[link]))), plan.links[link].packing,
                        {components, size, plan.links[link].size});
      }
      auto& unpack = unpacking.emplace_back();
      const int target = unpack.add_buffer(Operand(update(field[tile])));
      for (const std::size_t link : plan.tiles[tile].incoming) {
        unpack.add_copies(unpack.add_buffer(Operand(read(messages[link]))), target,
                          plan.links[link].unpacking, {components, plan.links[link].size, size});
      }
      unpack.add_copies(target, target, plan.tiles[tile].wrapping, {components, size, size});
    }
  }

  std::optional<detail::HaloMailbox<Real>> mailbox;
  // Without that, each link has a buffer, which can go to any device.
  std::int64_t first_tag = 0;
  std::vector<Buffer<Real>> messages;
  std::vector<detail::CopyTask<Real>> packing;
  std::vector<detail::CopyTask<Real>> unpacking;
};

template <class Real>
GridField<Real>::GridField(const TiledGrid& grid, int components)
    : address_(std::make_shared<GridField*>(this)), grid_(&grid), components_(components) {
  if (components < 1) throw Error("a field needs at least one component");
  grid.enrol(address_, [address = address_.get()](const TiledGrid& next) { (*address)->move_to(next); });
  Runtime& runtime = grid.runtime();
  for (const GridTile& tile : grid.tiles()) {
    tiles_.push_back(runtime.allocate<Real>(components * tile.size));
    grid.homes().settle(tiles_.back(), std::ssize(tiles_) - 1);
    runtime.submit(for_real<Real>(detail::grid_clear_double, detail::grid_clear_float), write(tiles_.back()));
  }
}

template <class Real>
GridField<Real>::~GridField() = default;
template <class Real>
GridField<Real>::GridField(GridField&& other) noexcept : grid_(other.grid_), components_(other.components_) {
  *this = std::move(other);
}

template <class Real>
GridField<Real>& GridField<Real>::operator=(GridField&& other) noexcept {
  address_ = std::move(other.address_);
  if (address_) *address_ = this;
  grid_ = other.grid_;
  components_ = other.components_;
  tiles_ = std::move(other.tiles_);
  exchange_ = std::move(other.exchange_);
  return *this;
}

template <class Real>
void GridField<Real>::move_to(const TiledGrid& next) {
  GridField moved(next, components_);
  detail::regrid(*this, moved);
  tiles_ = std::move(moved.tiles_);
  exchange_.reset();
}

template <class Real>
void GridField<Real>::exchange_halos() {
  if (!exchange_) exchange_ = std::make_unique<Exchange>(*this);
  if (auto& mailbox = exchange_->mailbox) {
    for (const bool fills : {false, true}) {
      for (std::size_t tile = 0; tile < tiles_.size(); ++tile)
        mailbox->submit(tile, fills ? this : nullptr, {}, fills ? nullptr : this);
      mailbox->end_round(fills, !fills);
    }
    return;
  }
  Runtime& runtime = grid_->runtime();
  const detail::HaloPlan& plan = grid_->halo_plan();
  // Submission may block until earlier messages arrive, so all ranks post theirs in the one order.
  for (std::size_t index = 0; index < plan.links.size(); ++index) {
    const detail::HaloLink& link = plan.links[index];
    detail::Storage& message = *exchange_->messages[index].storage();
    const std::int64_t tag = exchange_->first_tag + link.tag;
    if (link.source && plan.tiles[*link.source].outgoing.front() == index) {
      // Behind the other tiles' steps, no message would leave before the round had ended.
      exchange_->packing[*link.source].submit(runtime, /*is_urgent=*/true);
    }
    if (!link.target) runtime.engine()->backend().send(message, link.other_rank, tag);
    if (!link.source) runtime.engine()->receive(message, link.other_rank, tag);
  }
  for (auto& task : exchange_->unpacking) task.submit(runtime);
}

template <class Real>
void GridField<Real>::assign(const GridField& other) {
  if (other.grid_ != grid_) throw Error("a field cannot be assigned one of another grid");
  if (other.components_ != components_) throw Error("a field cannot be assigned one with other components");
  for (std::size_t tile = 0; tile < tiles_.size() && &other != this; ++tile) {
    const Layout flat{.strides = {0, 0, 1}};
    const std::array whole{detail::BoxCopy{{1, 1, tiles_[tile].size()}, flat, flat}};
    detail::CopyTask<Real> task;
    const int source = task.add_buffer(Operand(read(other[tile])));
    task.add_copies(source, task.add_buffer(Operand(write(tiles_[tile]))), whole);
    task.submit(grid_->runtime());
  }
}

template <class Real>
void GridField<Real>::store(const Box& box, std::span<const double> values, int component) {
  if (component < 0 || component >= components_) throw Error("the field has no such component");
  if (std::ssize(values) != box.size()) throw Error("the values to store do not fill their box");
  for (std::size_t index = 0; index < tiles_.size(); ++index) {
    const GridTile& tile = grid_->tiles()[index];
    const std::vector<Box> images = grid_->images(box, tile.padded);
    if (images.empty()) continue;
    const HostView elements(update(tiles_[index]));
    for (const Box& image : images) {
      copy_cells(overlap(image, tile.padded), values.data(), Layout::dense(image),
                 &elements[component * tile.size], tile.layout);
    }
  }
}

template <class Real>
std::vector<Real> GridField<Real>::gather(const Box& box, int component) const {
  if (component < 0 || component >= components_) throw Error("the field has no such component");
  Ranks& ranks = grid_->runtime().ranks();
  const Box mine = overlap(box, grid_->partition().share_of(ranks.rank()));
  std::vector<Real> values(static_cast<std::size_t>(mine.size()));
  for (std::size_t index = 0; index < tiles_.size(); ++index) {
    const GridTile& tile = grid_->tiles()[index];
    if (const Box common = overlap(box, tile.cells); !common.empty()) {
      const HostView elements(read(tiles_[index]));
      copy_cells(common, &elements[component * tile.size], tile.layout, values.data(), Layout::dense(mine));
    }
  }
  if (ranks.count() == 1 && mine.size() == box.size()) return values;

  const std::vector<Real> by_rank = ranks.gather<Real>(values);
  if (ranks.rank() != 0) return {};
  values.assign(static_cast<std::size_t>(box.size()), 0);
  const Real* next = by_rank.data();
  for (int rank = 0; rank < ranks.count(); ++rank) {
    const Box theirs = overlap(box, grid_->partition().share_of(rank));
    copy_cells(theirs, next, Layout::dense(theirs), values.data(), Layout::dense(box));
    next += theirs.size();
  }
  return values;
}

template class GridField<double>;
template class GridField<float>;

}  // namespace triga
