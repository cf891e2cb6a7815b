#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "runtime/grid_field.hpp"

namespace triga {
namespace detail {
template <class Real>
class HaloMailbox;
}

/// A tile's part of a round. Without a codelet or items, the round leaves the tile as it is.
struct TileTask {
  const Codelet* codelet = nullptr;
  std::int64_t items = 0;
  std::vector<Operand> operands;
};

/// Room for so many spares a task's operands from being moved as they are added.
inline constexpr std::size_t usual_operands = 48;

/// Submits the rounds of a stencil together with their halo exchanges. On cores, a tile's one task then fills
/// its halo, computes, and posts its border for the neighbours. See docs/grid.md. Every call is collective.
template <class Real>
class GridRounds {
 public:
  /// For fields of so many components.
  explicit GridRounds(const TiledGrid& grid, int components = 1);

  /// Posts the field's borders, in place of any that were posted before.
  void post(GridField<Real>& field);
  /// False once the borders have been delivered, or the grid has been cut again.
  [[nodiscard]] bool is_posted() const { return is_posted_ && plan_.get() == &grid_->halo_plan(); }
  /// Fills the halos of the field that was posted.
  void deliver(GridField<Real>& field);
  /// As `deliver(*input)`, a task for each tile and `post(*output)`. Either field may be null.
  void run(GridField<Real>* input, const std::function<TileTask(std::size_t)>& task_for,
           GridField<Real>* output);
  /// A round in place on the field that was posted, of only the tiles that hold any of `cells`. It stays
  /// posted.
  void revise(GridField<Real>& field, const Box& cells, const std::function<TileTask(std::size_t)>& task_for);

  /// Whether this rank has several tiles, whose borders pass through main memory. Their tasks may then write
  /// parts of other memory that never moves, without declaring it.
  [[nodiscard]] bool shares_memory() const { return mailbox_ != nullptr && grid_->tiles().size() > 1; }
  /// Where it does: makes later uses of the buffer wait for the rounds so far that filled or posted.
  void mark(const Buffer<double>& buffer);

 private:
  void follow_grid();

  const TiledGrid* grid_;
  int components_;
  /// Kept alive, so that no later plan has its address.
  std::shared_ptr<const detail::HaloPlan> plan_;
  std::shared_ptr<detail::HaloMailbox<Real>> mailbox_;
  bool is_posted_ = false;
};

}  // namespace triga
