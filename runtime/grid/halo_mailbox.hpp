#pragma once

#include <array>
#include <map>
#include <memory>
#include <vector>

#include "runtime/grid/halo_plan.hpp"
#include "runtime/grid_rounds.hpp"

namespace triga::detail {

/// Passes the borders of tiles through memory that never moves, so that a task needs no buffer for each of
/// its 26 neighbours.
///
/// The tiles form bands along the first axis, each with a token. A task declares that it reads its band's
/// token, and between rounds each two neighbouring tokens have a fence. So a task waits for the round before,
/// in the bands near its own. A round that reads one half of the memory writes the other.
///
/// All that goes to one other rank is one message, which its writers likewise declare as read.
template <class Real>
class HaloMailbox {
 public:
  /// Collective. Whether only cores work, and the memory budget is ample.
  static bool suits(const TiledGrid& grid, int components);

  /// Collective.
  HaloMailbox(const TiledGrid& grid, int components);
  ~HaloMailbox();
  HaloMailbox(const HaloMailbox&) = delete;
  HaloMailbox& operator=(const HaloMailbox&) = delete;

  /// See `GridRounds::run`.
  void submit(std::size_t tile, const GridField<Real>* input, TileTask task, const GridField<Real>* output);
  void end_round(bool has_filled, bool has_posted);
  /// See `GridRounds::mark`.
  void mark(const Operand& buffer);

 private:
  /// A link's cells, and where they wait in even and in odd rounds.
  struct Letter {
    std::vector<BoxCopy> copies;
    std::int64_t size = 0;
    std::array<Real*, 2> places{};
  };

  /// What a tile's tasks copy. They may outlive the mailbox.
  struct Route {
    void fill(Real* tile, int half) const;
    void post(const Real* tile, int half) const;

    int components = 1;
    std::int64_t tile_size = 0;
    std::vector<Letter> incoming;
    std::vector<Letter> outgoing;
    std::vector<BoxCopy> wrapping;
    std::shared_ptr<std::byte> memory;
  };

  /// What they declare.
  struct Uses {
    std::shared_ptr<const Route> route;
    Storage* token = nullptr;
    std::vector<Storage*> received;
    std::vector<Storage*> sent;
    std::int64_t filled_cells = 0;
    std::int64_t posted_cells = 0;
  };

  void make_tokens(const TiledGrid& grid);

  Runtime& runtime_;
  std::shared_ptr<Engine> engine_;
  std::int64_t first_tag_;
  std::shared_ptr<std::byte> memory_;
  std::int64_t bytes_ = 0;
  std::int64_t local_bytes_ = 0;
  /// By sender and receiver, which orders them alike on every rank.
  std::map<std::pair<int, int>, std::shared_ptr<Storage>> messages_;
  /// By band.
  std::vector<std::shared_ptr<Storage>> tokens_;
  std::vector<std::vector<Storage*>> fences_;
  std::vector<Uses> tiles_;
  /// The half that was last posted to.
  int half_ = 0;
};

}  // namespace triga::detail
