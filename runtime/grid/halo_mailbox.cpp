#include "runtime/grid/halo_mailbox.hpp"

#include <algorithm>
#include <set>

#include "runtime/engine/engine.hpp"
#include "runtime/engine/resident_memory.hpp"
#include "runtime/engine/resources.hpp"
#include "runtime/engine/storage.hpp"
#include "runtime/grid/copy_task.hpp"
#include "runtime/support/numbers.hpp"

namespace triga::detail {
namespace {

/// Two tasks never write the same cache line.
constexpr std::int64_t line_bytes = 64;

std::int64_t in_whole_lines(std::int64_t bytes) {
  return divide_up(bytes, line_bytes) * line_bytes;
}

void add_once(std::vector<Storage*>& list, Storage* storage) {
  if (std::ranges::find(list, storage) == list.end()) list.push_back(storage);
}

std::int64_t cells_in(const std::vector<BoxCopy>& copies) {
  std::int64_t cells = 0;
  for (const BoxCopy& copy : copies) cells += Box::of(copy.shape).size();
  return cells;
}

/// Its bytes do not count as the task's.
Operand read_of(Storage& storage) {
  Operand use;
  use.storage = &storage;
  use.argument.is_buffer = true;
  return use;
}

/// Where the buffer is among the operands, which must allow this use of it. It is added at the end if it is
/// not there.
std::size_t include(std::vector<Operand>& operands, const Operand& buffer) {
  auto found = std::ranges::find(operands, buffer.storage, &Operand::storage);
  if (found == operands.end()) {
    found = operands.insert(found, buffer);
  } else if (buffer.mode == Access::update) {
    found->mode = Access::update;
  }
  return static_cast<std::size_t>(found - operands.begin());
}

}  // namespace

template <class Real>
bool HaloMailbox<Real>::suits(const TiledGrid& grid, int components) {
  /// Where tiles may have to go to disk, their borders should be able to follow. A solver has several fields.
  constexpr std::int64_t fields_in_budget = 12;
  /// All mailboxes together, which are outside the budget.
  constexpr std::int64_t mailboxes_in_budget = 8;
  /// MPI counts in 32 bits.
  constexpr std::int64_t largest_message = 1024 * mebibyte;
  Runtime& runtime = grid.runtime();
  const std::int64_t cell_bytes = components * std::int64_t{sizeof(Real)};
  std::int64_t local_cells = 0;
  std::int64_t remote_cells = 0;
  for (const HaloLink& link : grid.halo_plan().links)
    (link.source && link.target ? local_cells : remote_cells) += link.size;
  const std::int64_t budget = resources_of(runtime).resident_bytes;
  const std::int64_t all_bytes =
      runtime.engine()->mailbox_bytes() + (2 * local_cells + remote_cells) * cell_bytes;
  return !runtime.ranks().any(!std::ranges::all_of(runtime.engine()->workers(), is_core) ||
                              grid.elements() * cell_bytes > budget / fields_in_budget ||
                              all_bytes > budget / mailboxes_in_budget ||
                              remote_cells * cell_bytes > largest_message);
}

template <class Real>
HaloMailbox<Real>::~HaloMailbox() {
  engine_->mailbox_bytes() -= bytes_;
}

template <class Real>
HaloMailbox<Real>::HaloMailbox(const TiledGrid& grid, int components)
    : runtime_(grid.runtime()),
      engine_(runtime_.engine()),
      first_tag_(
          runtime_.engine()->take_tags(std::int64_t{runtime_.ranks().count()} * runtime_.ranks().count())),
      tiles_(grid.tiles().size()) {
  const HaloPlan& plan = grid.halo_plan();
  const int rank = runtime_.ranks().rank();
  const auto bytes_of = [&](const HaloLink& link) {
    return in_whole_lines(link.size * components * std::int64_t{sizeof(Real)});
  };
  const auto ends_of = [&](const HaloLink& link) {
    return std::pair(link.source ? rank : link.other_rank, link.target ? rank : link.other_rank);
  };
  const std::pair local(rank, rank);
  std::map<std::pair<int, int>, std::int64_t> sizes;
  for (const HaloLink& link : plan.links) sizes[ends_of(link)] += bytes_of(link);
  const std::int64_t half_bytes = sizes[local];
  sizes[local] = local_bytes_ = 2 * half_bytes;

  for (const auto& [ends, bytes] : sizes) bytes_ += bytes;
  memory_ = allocate_resident(bytes_);
  std::map<std::pair<int, int>, std::byte*> next;
  std::byte* start = memory_.get();
  for (const auto& [ends, bytes] : sizes) {
    next[ends] = std::exchange(start, start + bytes);
    if (ends != local)
      messages_[ends] = std::make_shared<Storage>(runtime_.engine(), bytes,
                                                  std::shared_ptr<std::byte>(memory_, next[ends]));
  }

  std::vector<Route> routes(tiles_.size(), {.components = components, .memory = memory_});
  for (const HaloLink& link : plan.links) {
    const auto ends = ends_of(link);
    std::byte* place = std::exchange(next[ends], next[ends] + bytes_of(link));
    const std::array places{reinterpret_cast<Real*>(place),
                            reinterpret_cast<Real*>(place + (ends == local ? half_bytes : 0))};
    if (link.source) {
      routes[*link.source].outgoing.push_back({link.packing, link.size, places});
      tiles_[*link.source].posted_cells += components * link.size;
      if (ends != local) add_once(tiles_[*link.source].sent, messages_[ends].get());
    }
    if (link.target) {
      routes[*link.target].incoming.push_back({link.unpacking, link.size, places});
      tiles_[*link.target].filled_cells += components * link.size;
      if (ends != local) add_once(tiles_[*link.target].received, messages_[ends].get());
    }
  }
  for (std::size_t tile = 0; tile < tiles_.size(); ++tile) {
    routes[tile].tile_size = grid.tiles()[tile].size;
    routes[tile].wrapping = plan.tiles[tile].wrapping;
    tiles_[tile].filled_cells += components * cells_in(plan.tiles[tile].wrapping);
    tiles_[tile].route = std::make_shared<const Route>(std::move(routes[tile]));
  }
  make_tokens(grid);
  engine_->mailbox_bytes() += bytes_;
}

template <class Real>
void HaloMailbox<Real>::make_tokens(const TiledGrid& grid) {
  /// A fence costs as much to submit as a task, but few bands make every tile wait for the slowest.
  constexpr std::int64_t usual_band = 16;
  constexpr std::int64_t fewest_bands = 4;
  const std::vector<GridTile>& tiles = grid.tiles();
  if (tiles.size() < 2) return;
  const std::int64_t first = tiles.front().place[0];
  const std::int64_t slabs = tiles.back().place[0] - first + 1;
  const std::int64_t bands = std::min(slabs, std::max(fewest_bands, std::ssize(tiles) / usual_band));
  const auto band_of = [&](std::size_t tile) { return (tiles[tile].place[0] - first) * bands / slabs; };
  // The first stands for all the memory, so that a dry run counts it.
  while (std::ssize(tokens_) < bands)
    tokens_.push_back(
        std::make_shared<Storage>(engine_, tokens_.empty() ? local_bytes_ : buffer_word, memory_));
  for (std::size_t tile = 0; tile < tiles.size(); ++tile) tiles_[tile].token = tokens_[band_of(tile)].get();

  // Those from even bands come first. In the order of the bands, each fence would wait for all before it.
  std::set<std::array<std::int64_t, 3>> neighbours;
  for (const HaloLink& link : grid.halo_plan().links) {
    if (!link.source || !link.target) continue;
    const std::int64_t low = std::min(band_of(*link.source), band_of(*link.target));
    const std::int64_t high = std::max(band_of(*link.source), band_of(*link.target));
    if (low != high) neighbours.insert({low % 2, low, high});
  }
  for (const auto& [parity, low, high] : neighbours)
    fences_.push_back({tokens_[low].get(), tokens_[high].get()});
  if (bands == 1) fences_.push_back({tokens_[0].get()});
}

template <class Real>
void HaloMailbox<Real>::Route::fill(Real* tile, int half) const {
  for (const Letter& letter : incoming) {
    for (const BoxCopy& copy : letter.copies)
      copy_box(copy, {components, letter.size, tile_size}, letter.places[half], tile);
  }
  for (const BoxCopy& copy : wrapping) copy_box(copy, {components, tile_size, tile_size}, tile, tile);
}

template <class Real>
void HaloMailbox<Real>::Route::post(const Real* tile, int half) const {
  for (const Letter& letter : outgoing) {
    for (const BoxCopy& copy : letter.copies)
      copy_box(copy, {components, tile_size, letter.size}, tile, letter.places[half]);
  }
}

template <class Real>
void HaloMailbox<Real>::submit(std::size_t tile, const GridField<Real>* input, TileTask task,
                               const GridField<Real>* output) {
  const Uses& uses = tiles_[tile];
  std::vector<Operand>& operands = task.operands;
  // A task without items would not run at all.
  if (task.items == 0) task.codelet = nullptr;
  const std::int64_t cells =
      (input != nullptr ? uses.filled_cells : 0) + (output != nullptr ? uses.posted_cells : 0);
  if (cells == 0) {
    if (task.codelet != nullptr) runtime_.submit(*task.codelet, task.items, operands);
    return;
  }
  HaloCopies copies{
      .codelet = &copy_codelet<Real>(),
      .work = work_of(copy_codelet<Real>(), static_cast<double>(cells), copied_bytes<Real>(cells)),
      .codelet_operands = operands.size()};
  const auto declare = [&](const std::vector<Storage*>& storages) {
    for (Storage* storage : storages) operands.push_back(read_of(*storage));
  };
  if (input != nullptr) {
    copies.before = [route = uses.route, at = include(operands, Operand(update((*input)[tile]))),
                     half = half_](const Launch& launch) {
      route->fill(launch.arguments[at].template as<Real*>(), half);
    };
    declare(uses.received);
  }
  if (output != nullptr) {
    copies.after = [route = uses.route, at = include(operands, Operand(read((*output)[tile]))),
                    half = input != nullptr ? 1 - half_ : half_](const Launch& launch) {
      route->post(launch.arguments[at].template as<const Real*>(), half);
    };
    declare(uses.sent);
  }
  if (uses.token != nullptr) operands.push_back(read_of(*uses.token));
  // Behind the other tiles, no message would leave before the round had ended.
  const bool is_urgent = output != nullptr && !uses.sent.empty();
  if (task.codelet != nullptr) check_operands(*task.codelet, operands);
  runtime_.engine()->submit_with_copies(task.codelet, task.items, operands, std::move(copies), is_urgent);
}

template <class Real>
void HaloMailbox<Real>::end_round(bool has_filled, bool has_posted) {
  Engine& engine = *engine_;
  const auto fence = [&](Storage* storage) { engine.backend().fence({&storage, 1}); };
  for (const std::vector<Storage*>& tokens : fences_) engine.backend().fence(tokens);
  if (!has_posted) return;
  if (has_filled) half_ = 1 - half_;
  for (const auto& [ends, message] : messages_) {
    const auto [sender, receiver] = ends;
    const std::int64_t tag = first_tag_ + std::int64_t{sender} * runtime_.ranks().count() + receiver;
    if (sender != runtime_.ranks().rank()) {
      engine.receive(*message, sender, tag);
      continue;
    }
    fence(message.get());
    engine.backend().send(*message, receiver, tag);
    fence(message.get());
  }
}

template <class Real>
void HaloMailbox<Real>::mark(const Operand& buffer) {
  std::vector operands{buffer};
  operands[0].argument.bytes = 0;
  for (const auto& token : tokens_) operands.push_back(read_of(*token));
  engine_->submit(
      copy_codelet<Real>(), 1, operands, [](const Launch&) {}, /*is_urgent=*/true);
}

template class HaloMailbox<double>;
template class HaloMailbox<float>;

}  // namespace triga::detail
