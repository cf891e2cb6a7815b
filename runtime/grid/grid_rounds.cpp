#include "runtime/grid_rounds.hpp"

#include <algorithm>

#include "runtime/error.hpp"
#include "runtime/grid/halo_mailbox.hpp"

namespace triga {

template <class Real>
GridRounds<Real>::GridRounds(const TiledGrid& grid, int components) : grid_(&grid), components_(components) {
  follow_grid();
}

template <class Real>
void GridRounds<Real>::follow_grid() {
  plan_ = grid_->halo_plan().shared_from_this();
  is_posted_ = false;
  mailbox_.reset();
  if (detail::HaloMailbox<Real>::suits(*grid_, components_))
    mailbox_ = std::make_shared<detail::HaloMailbox<Real>>(*grid_, components_);
}

template <class Real>
void GridRounds<Real>::post(GridField<Real>& field) {
  run(
      nullptr, [](std::size_t /*tile*/) { return TileTask{}; }, &field);
}

template <class Real>
void GridRounds<Real>::deliver(GridField<Real>& field) {
  run(
      &field, [](std::size_t /*tile*/) { return TileTask{}; }, nullptr);
}

template <class Real>
void GridRounds<Real>::run(GridField<Real>* input, const std::function<TileTask(std::size_t)>& task_for,
                           GridField<Real>* output) {
  if (input != nullptr && !is_posted()) throw Error("halos cannot be filled before the borders are posted");
  for (const GridField<Real>* field : {input, output}) {
    if (field != nullptr && (&field->grid() != grid_ || field->components() != components_))
      throw Error("the field has another grid or other components than the rounds");
  }
  if (plan_.get() != &grid_->halo_plan()) follow_grid();
  for (std::size_t tile = 0; tile < grid_->tiles().size(); ++tile) {
    TileTask task = task_for(tile);
    if (mailbox_) {
      mailbox_->submit(tile, input, std::move(task), output);
    } else if (task.codelet != nullptr) {
      grid_->runtime().submit(*task.codelet, task.items, task.operands);
    }
  }
  if (mailbox_ && (input != nullptr || output != nullptr))
    mailbox_->end_round(input != nullptr, output != nullptr);
  if (!mailbox_ && output != nullptr) output->exchange_halos();
  if (input != nullptr || output != nullptr) is_posted_ = output != nullptr;
}

template <class Real>
void GridRounds<Real>::revise(GridField<Real>& field, const Box& cells,
                              const std::function<TileTask(std::size_t)>& task_for) {
  std::vector<std::size_t> revised;
  for (std::size_t tile = 0; tile < grid_->tiles().size(); ++tile) {
    if (!overlap(grid_->tiles()[tile].cells, cells).empty()) revised.push_back(tile);
  }
  if (!is_posted() || !mailbox_ || 2 * revised.size() >= grid_->tiles().size()) {
    return run(
        &field,
        [&](std::size_t tile) {
          return std::ranges::binary_search(revised, tile) ? task_for(tile) : TileTask{};
        },
        &field);
  }
  // The other tiles' borders stay where they are, so these replace theirs only once all have been read.
  for (const std::size_t tile : revised) mailbox_->submit(tile, &field, task_for(tile), nullptr);
  mailbox_->end_round(true, false);
  for (const std::size_t tile : revised) mailbox_->submit(tile, nullptr, {}, &field);
  mailbox_->end_round(false, true);
}

template <class Real>
void GridRounds<Real>::mark(const Buffer<double>& buffer) {
  if (!shares_memory()) throw Error("only rounds that share memory can mark a buffer");
  mailbox_->mark(Operand(update(buffer)));
}

template class GridRounds<double>;
template class GridRounds<float>;

}  // namespace triga
