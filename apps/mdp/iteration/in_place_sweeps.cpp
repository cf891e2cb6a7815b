#include "apps/mdp/iteration/in_place_sweeps.hpp"

#include <algorithm>
#include <cmath>

#include "codelets/dense/vector.hpp"
#include "codelets/mdp/sliced_sweep.hpp"
#include "codelets/mdp/sparse_sweep.hpp"
#include "runtime/all_reduce.hpp"
#include "runtime/engine/core_task.hpp"
#include "runtime/engine/resources.hpp"
#include "runtime/homes.hpp"
#include "runtime/rehearsal.hpp"

namespace triga::mdp {
namespace {

/// The rows that a sweep takes before the next follows it.
constexpr double stride_bytes = 128 << 10;

/// About as many as the tiles. Unless the user has chosen those, each core gets the same number.
std::int64_t count_bands(const Runtime& runtime, std::int64_t tiles, std::int64_t bytes) {
  constexpr std::int64_t smallest_band = 512 * kibibyte;
  const std::int64_t cores = std::max(1, worker_mix(runtime).cores);
  if (resources_of(runtime).tile_bytes) return tiles;
  return tiles < cores ? std::clamp(bytes / smallest_band, tiles, cores)
                       : (tiles + cores / 2) / cores * cores;
}

/// Its pages appear where tasks first write them. A view of a new buffer would ask for huge ones, which rows
/// that are read in order do not need, and which a virtual machine can be slow to find.
template <class T>
Buffer<T> allocate_untouched(Runtime& runtime, std::int64_t size) {
  Buffer<T> buffer = runtime.allocate<T>(size);
  Operand unwritten(write(buffer));
  // The performance models must not charge for its size.
  unwritten.argument.bytes = 0;
  detail::submit_host_work(runtime, [](const Launch& /*launch*/) {}, {&unwritten, 1});
  return buffer;
}

Change change_between(const double* after, const double* before, IndexRange states) {
  std::array<double, 3> found{};
  const auto count = static_cast<std::int32_t>(states.size());
  run_here(dense::vector_compare.over(1), found.data(), after + states.begin, before + states.begin, count,
           count);
  return {found[0], found[1], found[2]};
}

}  // namespace

bool InPlaceSweeps::suit(Runtime& runtime, const Model& model) {
  /// Pinned rows cannot make way for anything, and a part of the model may be solved beside them.
  constexpr std::int64_t models_in_memory = 4;
  if (model.dense_actions > 0) return false;
  std::int64_t bytes = 0;
  for (const Tile& tile : model.tiles) {
    bytes += tile.first_choice.bytes() + tile.first_transition.bytes() + tile.successor.bytes() +
             tile.probability.bytes() + tile.reward.bytes();
  }
  return !runtime.ranks().any(!Phases::are_possible(runtime) ||
                              models_in_memory * bytes > runtime.memory_budget());
}

InPlaceSweeps::InPlaceSweeps(Runtime& runtime, const Model& model, const std::vector<Buffer<double>>& rewards,
                             const GatherPlan& plan, double discount, std::int64_t allowance)
    : runtime_(runtime),
      discount_(discount),
      allowance_(allowance),
      states_(model.tiling.share().size()),
      choices_per_state_(static_cast<double>(model.summary.choices) / static_cast<double>(model.states())) {
  const bool are_whole_slices = model.tiling.block_size() % team_lanes == 0;
  // Ranks exchange values after every sweep.
  const bool may_be_deep = are_whole_slices && runtime.ranks().count() == 1;
  const std::int64_t longest_reach = states_ / std::max<std::int64_t>(1, 4 * std::ssize(model.tiles));
  const Homes homes(runtime, std::ssize(model.tiles), 1);
  submit_and_wait(runtime, [&] {
    for (std::size_t i = 0; i < model.tiles.size(); ++i) {
      ends_.push_back(model.tiling.tiles()[i].end - model.tiling.share().begin);
      PinnedTile& tile = tiles_.emplace_back(model.tiles[i], rewards[i],
                                             IndexRange{ends_[i] - model.tiling.tiles()[i].size(), ends_[i]},
                                             plan.position_of_tile(i));
      const auto survey = [=, &tile](auto... /*rows*/) {
        if (allowance > 0) tile.plan_copies();
        if (may_be_deep) tile.measure_reach(longest_reach);
      };
      if (is_rehearsal(runtime)) survey();
      // No later task names the rows, so this one brings their pages to the cores that will sweep them.
      const auto at_home = [&](const auto& buffer) {
        homes.settle(buffer, static_cast<std::int64_t>(i));
        return read(buffer);
      };
      const Tile& rows = model.tiles[i];
      submit_on_host(runtime, survey, at_home(rows.first_choice), at_home(rows.first_transition),
                     at_home(rows.successor), at_home(rows.probability), at_home(rewards[i]));
    }
  });
  std::int64_t reach = 0;
  for (const PinnedTile& tile : tiles_) {
    first_byte_.push_back(first_byte_.back() + tile.bytes_before(tile.states().end));
    reach = std::max(reach, tile.reach());
  }
  diamonds_ = Diamonds(cut_bands(are_whole_slices), may_be_deep && reach <= longest_reach ? reach : states_,
                       are_whole_slices ? team_lanes : 1);
  for (std::int64_t index = 0; index < diamonds_.bands(); ++index) {
    const IndexRange band = diamonds_.band(index);
    const auto bytes = static_cast<double>(bytes_before(band.end) - bytes_before(band.begin));
    bands_.emplace_back(tile_of(band.begin), bytes / static_cast<double>(band.size()));
  }
  changes_ = resident_buffer<Change>(runtime, diamonds_.bands());
  phases_ = std::make_unique<Phases>(runtime, diamonds_.bands());
}

std::size_t InPlaceSweeps::tile_of(std::int64_t state) const {
  return static_cast<std::size_t>(std::ranges::upper_bound(ends_, state) - ends_.begin());
}

std::int64_t InPlaceSweeps::bytes_before(std::int64_t state) const {
  const std::size_t tile = tile_of(state);
  return first_byte_[tile] + (tile < tiles_.size() ? tiles_[tile].bytes_before(state) : 0);
}

std::vector<std::int64_t> InPlaceSweeps::cut_bands(bool are_whole_slices) const {
  std::vector<std::int64_t> cuts{0};
  if (!are_whole_slices || tiles_.empty()) {
    cuts.insert(cuts.end(), ends_.begin(), ends_.end());
    return cuts;
  }
  const std::int64_t count = count_bands(runtime_, std::ssize(tiles_), first_byte_.back());
  for (std::int64_t band = 1; band < count; ++band) {
    const std::int64_t wanted = even_part({0, first_byte_.back()}, band, count).begin;
    IndexRange slices{cuts.back() / team_lanes + 1, divide_up(states_, team_lanes)};
    while (!slices.empty()) {
      const std::int64_t slice = slices.begin + slices.size() / 2;
      slices = bytes_before(slice * team_lanes) < wanted ? IndexRange{slice + 1, slices.end}
                                                         : IndexRange{slices.begin, slice};
    }
    if (slices.begin * team_lanes < states_) cuts.push_back(slices.begin * team_lanes);
  }
  cuts.push_back(states_);
  return cuts;
}

std::int64_t InPlaceSweeps::sweeps_at_once(double seconds) const {
  constexpr double bytes_per_second = 16e9;
  if (runtime_.ranks().count() > 1) return 1;
  const auto busy =
      static_cast<double>(std::min<std::int64_t>(worker_mix(runtime_).cores, diamonds_.bands()));
  const double sweeps = seconds * busy * bytes_per_second / static_cast<double>(first_byte_.back());
  return static_cast<std::int64_t>(std::max(sweeps, 1.0));
}

void InPlaceSweeps::place_copies(Copies& copies, bool only_policy) {
  std::vector<PinnedTile::Copy*> chosen;
  std::vector<std::pair<std::int64_t, std::int64_t>> starts{{0, 0}};
  for (PinnedTile& tile : tiles_) {
    PinnedTile::Copy& copy = tile.copy(only_policy);
    if (!copy.slices || copy.slices->bytes() > allowance_) continue;
    const std::int64_t numbers = starts.back().second + copy.slices->entries() + copy.slices->rewards();
    if (numbers > std::numeric_limits<std::int32_t>::max()) break;
    allowance_ -= copy.slices->bytes();
    chosen.push_back(&copy);
    starts.emplace_back(starts.back().first + copy.slices->entries(), numbers);
  }
  if (chosen.empty()) return;
  const auto successors =
      copies.successors.emplace(write(allocate_untouched<std::int32_t>(runtime_, starts.back().first)))
          .span();
  const auto numbers =
      copies.numbers.emplace(write(allocate_untouched<double>(runtime_, starts.back().second))).span();
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    chosen[i]->successor = successors.data() + starts[i].first;
    chosen[i]->probability = numbers.data() + starts[i].second;
  }
}

PinnedTile::Pass InPlaceSweeps::prepare(bool only_policy, const Policy& policy, double bonus, bool may_copy) {
  Copies& copies = copies_.at(only_policy ? 1 : 0);
  if (may_copy && !std::exchange(copies.are_placed, true)) place_copies(copies, only_policy);
  std::int32_t* choices = address_of(policy.whole());
  if (copies.numbers && !std::exchange(copies.are_current, true)) {
    phases_->submit(
        {policy.whole().storage().get()}, 1, std::ssize(tiles_),
        [&](std::int64_t /*round*/, std::int64_t tile) {
          const PinnedTile::Copy& copy = tiles_[tile].copy(only_policy);
          const std::int64_t rows = first_byte_[tile + 1] - first_byte_[tile];
          const std::int64_t bytes =
              copy.slices && copy.probability != nullptr ? rows + copy.slices->bytes() : 0;
          return Phases::Task{sliced_pack.codelet, static_cast<double>(bytes)};
        },
        [=, this](std::int64_t /*round*/, std::int64_t tile, double*) {
          tiles_[tile].pack(only_policy, choices);
        });
  }
  if (!only_policy) copies_[1].are_current = false;
  return {nullptr, choices, only_policy, copies.are_current, discount_, bonus, {}};
}

Phases::Task InPlaceSweeps::describe(const PinnedTile::Pass& pass, std::size_t tile, double bytes) const {
  const bool is_sliced = pass.uses_copy && tiles_[tile].copy(pass.only_policy).probability != nullptr;
  if (!pass.only_policy) return {is_sliced ? sliced_backup.codelet : sparse_backup.codelet, bytes};
  return is_sliced ? Phases::Task{sliced_follow.codelet, bytes / choices_per_state_}
                   : Phases::Task{sparse_follow.codelet, bytes};
}

void InPlaceSweeps::sweep_states(const PinnedTile::Pass& pass, IndexRange states, double* y) const {
  for (std::size_t tile = tile_of(states.begin); !states.empty(); ++tile) {
    const IndexRange part{states.begin, std::min(states.end, ends_[tile])};
    tiles_[tile].sweep(pass, part, y + part.begin);
    states.begin = part.end;
  }
}

void InPlaceSweeps::sweep(const Sweeps& sweeps, GatheredVector& x, GatheredVector& y, const Policy& policy,
                          double bonus, bool may_copy) {
  const PinnedTile::Pass first = prepare(sweeps.only_policy, policy, bonus, may_copy);
  // Several sweeps are on one rank, whose share is all that is gathered.
  const Buffer<double>& from = sweeps.count > 1 ? x.share_to_write() : x.gathered();
  const Buffer<double>& to = y.share_to_write();
  const std::array vectors{address_of(from), address_of(to)};
  const std::int64_t own = tiles_.empty() ? 0 : tiles_.front().position();
  Change* changes = address_of(changes_);
  const auto work = [=, this](std::int64_t round, std::int64_t band, double* /*output*/) {
    PinnedTile::Pass pass = first;
    // Two rounds may share the last sweep.
    Change change = round > 0 ? changes[band] : Change();
    const auto stride = static_cast<std::int64_t>(stride_bytes / bands_[band].second) + 1;
    diamonds_.walk(sweeps.count, round, band, stride, [&](std::int64_t sweep, IndexRange states) {
      pass.x = vectors.at(sweep % 2);
      double* values = vectors.at(1 - sweep % 2);
      sweep_states(pass, states, values);
      if (sweeps.are_measured && sweep == sweeps.count - 1)
        change.include(change_between(values, pass.x + own, states));
    });
    changes[band] = change;
  };
  phases_->submit(
      {from.storage().get(), to.storage().get(), policy.whole().storage().get(), changes_.storage().get()},
      diamonds_.rounds(sweeps.count), diamonds_.bands(),
      [&](std::int64_t round, std::int64_t band) {
        const auto [tile, state_bytes] = bands_[band];
        return describe(first, tile,
                        state_bytes * static_cast<double>(diamonds_.area(sweeps.count, round, band)));
      },
      work);
  has_measured_ = sweeps.are_measured;
}

void InPlaceSweeps::follow(const TiledVector<double>& y, const Policy& policy, GatheredVector& x, Step step,
                           double bonus, bool may_copy) {
  PinnedTile::Pass pass = prepare(true, policy, bonus, may_copy);
  const Buffer<double>& from = x.gathered();
  pass.x = address_of(from);
  pass.step = step;
  phases_->submit(
      {from.storage().get(), policy.whole().storage().get()}, 1, std::ssize(tiles_),
      [&](std::int64_t /*round*/, std::int64_t tile) {
        Phases::Task task =
            describe(pass, tile, static_cast<double>(first_byte_[tile + 1] - first_byte_[tile]));
        task.output = &y[tile];
        return task;
      },
      [this, pass](std::int64_t /*round*/, std::int64_t tile, double* output) {
        tiles_[tile].sweep(pass, tiles_[tile].states(), output);
      });
}

std::optional<Change> InPlaceSweeps::measured_change() const {
  if (!has_measured_) return std::nullopt;
  Change own;
  for (const Change& change : HostView(read(changes_))) own.include(change);
  return all_reduce(runtime_.ranks(), own, [](Change earlier, const Change& later) {
    earlier.include(later);
    return earlier;
  });
}

}  // namespace triga::mdp
