#include "codelets/stencil/schedule.hpp"

#include <algorithm>
#include <bit>
#include <ranges>

namespace triga::stencil {
namespace {

// The model of a GPU, in the unit of `Group::cost`, from the kernels' PTX and an H100's data sheet.
constexpr double sweep_instructions = 80;
constexpr double cell_instructions = 15;
constexpr double transfer_instructions = 30;
constexpr double move_instructions = 6;
constexpr double memory_latency = 300;
constexpr double bytes_per_instruction = 22;

/// With these, `quotient_by` is exact.
constexpr std::int64_t most_columns = 2048;
constexpr std::size_t most_shared_bytes = 256 << 10;
constexpr std::int64_t most_thickness = 8;
constexpr std::int64_t most_slack = 7;
constexpr std::int64_t threads = BlockSize::most_threads;

/// The size of the fewest equal parts of `whole` that are no longer than `most`.
std::int64_t evened(std::int64_t whole, std::int64_t most) {
  return divide_up(whole, divide_up(whole, most));
}

Bounds bounds_of(const Box& box) {
  Bounds bounds{};
  for (int axis = 0; axis < 3; ++axis) {
    bounds.begin[axis] = static_cast<int>(box[axis].begin);
    bounds.end[axis] = static_cast<int>(box[axis].end);
  }
  return bounds;
}

template <class T>
void append_words(std::vector<std::int32_t>& table, const T& part) {
  const auto words = std::bit_cast<std::array<std::int32_t, sizeof(T) / sizeof(std::int32_t)>>(part);
  table.insert(table.end(), words.begin(), words.end());
}

}  // namespace

Demand::Demand(const StageList& stages)
    : list(stages), results(list.stages.size()), computed(list.stages.size()), readers(list.fields.size()) {
  const int count = static_cast<int>(list.stages.size());
  for (int field = 0; field < std::ssize(list.fields); ++field) {
    if (list.fields[field].stage >= 0) results[list.fields[field].stage].push_back(field);
  }
  for (int stage = count - 1; stage >= 0; --stage) {
    Box needed;
    for (const int field : results[stage])
      needed = hull(needed, hull(list.fields[field].written, read_by(field, 0, count)));
    const Box cells = overlap(overlap(needed, list.stages[stage].cells), list.padded);
    if (cells.empty()) continue;
    computed[stage] = cells;
    for (const auto& [field, reach] : list.stages[stage].inputs) {
      if (field != no_field) readers[field].emplace(readers[field].begin(), stage, reach.around(cells));
    }
  }
}

Box Demand::read_by(int field, int first, int end) const {
  Box cells;
  for (const auto& [stage, box] : readers[field]) {
    if (stage >= first && stage < end) cells = hull(cells, box);
  }
  return cells;
}

Group::Group(const Demand& demand, int first, int end, const BlockLimits& limits)
    : demand_(demand), list_(demand.list), first_(first), end_(end), limits_(limits) {
  for (int stage = first; stage < end; ++stage) {
    for (const int field : demand.results[stage]) cells_ = hull(cells_, stored_cells(field));
  }
  if (cells_.empty()) {
    patch_.emplace();
    return;
  }
  for (int stage = end - 1; stage >= first; --stage) plan_stage(stage);
  for (const auto& [field, held] : held_) {
    const int stage = list_.fields[field].stage;
    const Box read = demand.read_by(field, first, end);
    const Box& source = stage < 0 ? list_.padded : demand.computed[stage];
    if (stage < first && !overlap(read, source).empty())
      steps_.push_back({action_load, field, held.lead, held.margin, read, source});
  }
  std::ranges::reverse(steps_);
  for (const auto& [field, held] : held_) {
    if (list_.fields[field].stage >= first && !stored_cells(field).empty())
      steps_.push_back({action_store, field, held.lead, {}, stored_cells(field), {}});
    margin_.cover(held.margin, {});
    components_ += list_.fields[field].components;
    further_planes_ += list_.fields[field].components * (held.lead - held.trail);
    warm_up_ = std::max(warm_up_, held.lead + held.margin.below[0]);
    overrun_ = std::max(overrun_, held.margin.above[0] - held.lead);
  }
  choose_patch();
}

/// Call it from the last stage to the first, since a stage runs as far ahead and as wide as its readers need.
void Group::plan_stage(int stage) {
  const Box& cells = demand_.computed[stage];
  if (cells.empty()) return;
  Step step{action_compute, stage, 0, {}, cells, {}};
  Box read;
  for (const int field : demand_.results[stage]) {
    step.margin.cover(held_[field].margin, {});
    step.lead = std::max(step.lead, held_[field].lead);
    read = hull(read, demand_.read_by(field, first_, end_));
  }
  const bool extends = list_.stages[stage].extends && hull(read, cells) != cells;
  // A patch that lies beyond these cells must reach back to them.
  for (int axis = 0; axis < 3 && extends; ++axis) {
    step.margin.below[axis] =
        std::max(step.margin.below[axis], static_cast<int>(cells_[axis].end - cells[axis].end));
    step.margin.above[axis] =
        std::max(step.margin.above[axis], static_cast<int>(cells[axis].begin - cells_[axis].begin));
  }
  for (const int field : demand_.results[stage]) {
    Held& held = held_[field];
    held = {step.margin, step.lead, std::min(held.trail, step.lead - (extends ? 1 : 0))};
    if (extends) steps_.push_back({action_extend, field, step.lead, step.margin, read, cells});
  }
  steps_.push_back(step);

  for (const auto& [field, reach] : list_.stages[stage].inputs) {
    if (field == no_field) continue;
    int ahead = reach.above[0];
    // The planes before an extended field's first are copies of that one.
    if (const int source = list_.fields[field].stage; source >= first_ && list_.stages[source].extends)
      ahead = std::max(ahead, static_cast<int>(demand_.computed[source][0].begin - cells[0].begin));
    Held& held = held_[field];
    held.margin.cover(step.margin, reach);
    held.lead = std::max(held.lead, step.lead + ahead);
    held.trail = std::min(held.trail, step.lead - reach.below[0]);
  }
}

Box Group::stored_cells(int field) const {
  const Box later = demand_.read_by(field, end_, static_cast<int>(list_.stages.size()));
  return overlap(hull(list_.fields[field].written, later), demand_.computed[list_.fields[field].stage]);
}

bool Group::is_safe() const {
  for (const Step& step : steps_) {
    if (step.action != action_store) continue;
    const Field& written = list_.fields[step.subject];
    for (int index = 0; index < std::ssize(list_.fields); ++index) {
      const Field& read = list_.fields[index];
      const bool is_replaced = read.stage < 0 && read.buffer == written.buffer &&
                               read.first_component < written.first_component + written.components &&
                               written.first_component < read.first_component + read.components;
      if (!is_replaced || demand_.readers[index].empty()) continue;
      if (demand_.readers[index].back().first >= end_) return false;
      const auto held = held_.find(index);
      if (held != held_.end() && (held->second.margin != Reach{} || held->second.lead < step.lead))
        return false;
    }
  }
  return true;
}

std::vector<int> Group::passed_on() const {
  std::vector<int> fields;
  for (const Step& step : steps_) {
    if (step.action == action_store && list_.fields[step.subject].buffer < 0) fields.push_back(step.subject);
  }
  return fields;
}

int Group::components_of(const Step& step) const {
  return step.action == action_compute ? 1 : list_.fields[step.subject].components;
}

std::int64_t Group::planes_held(const Patch& patch) const {
  return further_planes_ + components_ * patch.thickness;
}

std::int64_t Group::plane_size(const Patch& patch) const {
  return margin_.around(Box::of({1, patch.rows, patch.columns})).size() /
         (1 + margin_.below[0] + margin_.above[0]);
}

std::int64_t Group::patches_across(const Patch& patch) const {
  return divide_up(cells_[1].size(), patch.rows) * divide_up(cells_[2].size(), patch.columns);
}

/// That a sweep goes through at one position.
std::int64_t Group::count_elements(const Step& step, const Patch& patch) const {
  const Box cells = step.margin.around(Box::of({1, patch.rows, patch.columns}));
  return components_of(step) * patch.thickness * std::min(cells[1].size(), step.cells[1].size()) *
         std::min(cells[2].size(), step.cells[2].size());
}

/// The fields follow them in the shared memory.
std::int64_t Group::table_elements() const {
  return divide_up(static_cast<std::int64_t>(sizeof(Schedule) + steps_.size() * sizeof(Sweep)),
                   list_.element_bytes);
}

void Group::choose_patch() {
  // CUDA keeps this much for each block.
  constexpr std::int64_t kept_bytes = 1 << 10;
  const auto all = static_cast<std::int64_t>(std::min(limits_.shared_bytes, most_shared_bytes)) + kept_bytes;
  Patch patch;
  for (patch.blocks_at_once = 1; patch.blocks_at_once <= list_.blocks_at_once; ++patch.blocks_at_once) {
    const std::int64_t elements =
        (all / patch.blocks_at_once - kept_bytes) / list_.element_bytes - table_elements();
    for (patch.thickness = 1; patch.thickness <= std::min(most_thickness, cells_[0].size());
         patch.thickness *= 2) {
      for (std::int64_t widest = most_columns; widest > 0; widest = patch.columns * 7 / 8) {
        patch.columns = evened(cells_[2].size(), widest);
        const std::int64_t row = patch.columns + margin_.below[2] + margin_.above[2];
        const std::int64_t most_rows =
            std::min({elements / planes_held(patch) / row - margin_.below[1] - margin_.above[1],
                      cells_[1].size(), most_columns});
        // Fewer rows may fill the threads better, and leave the fields room to slide.
        for (std::int64_t rows = most_rows; rows > most_rows * 2 / 3 && rows > 0;
             rows = patch.rows * 11 / 12) {
          patch.rows = evened(cells_[1].size(), rows);
          try_patch(patch, elements);
        }
      }
    }
  }
}

void Group::try_patch(Patch patch, std::int64_t elements) {
  const std::int64_t plane = plane_size(patch);
  patch.slack = std::min((elements / plane - planes_held(patch)) / patch.thickness, most_slack);
  const double blocks = patch.blocks_at_once;
  double position = move_instructions * static_cast<double>(planes_held(patch) * plane) /
                    static_cast<double>(threads * (patch.slack + 1));
  double bytes = 0;
  for (const Step& step : steps_) {
    position += sweep_instructions;
    if (step.action == action_extend) continue;
    // Other blocks fill the time of idle threads, and of loads.
    const double rounds =
        static_cast<double>(divide_up(count_elements(step, patch) * patch.blocks_at_once, threads)) / blocks;
    if (step.action == action_compute) {
      position += rounds * (cell_instructions + list_.stages[step.subject].instructions);
      continue;
    }
    position +=
        rounds * transfer_instructions + (step.action == action_load ? memory_latency / blocks / blocks : 0);
    // A row takes about a sector more than its cells.
    constexpr double sector = 32;
    bytes += static_cast<double>(step.cells.size() * components_of(step)) *
             (list_.element_bytes + sector / static_cast<double>(patch.columns));
  }
  const std::int64_t positions = divide_up(warm_up_ + cells_[0].size() + overrun_, patch.thickness);
  patch.cost =
      position * static_cast<double>(positions * patches_across(patch)) + bytes / bytes_per_instruction;
  if (!patch_ || patch.cost < patch_->cost) patch_ = patch;
}

/// The planes of a patch. More patches fill the device, but each has to warm up.
std::int64_t Group::choose_length() const {
  const std::int64_t planes = cells_[0].size();
  const std::int64_t at_once = std::int64_t{limits_.multiprocessors} * patch_->blocks_at_once;
  const auto time = [&](std::int64_t length) {
    return divide_up(patches_across(*patch_) * divide_up(planes, length), at_once) *
           divide_up(warm_up_ + length + overrun_, patch_->thickness);
  };
  std::int64_t best = planes;
  for (std::int64_t parts = 2; parts <= 4 * at_once; ++parts) {
    const std::int64_t length = divide_up(planes, parts);
    if (length < std::max<std::int64_t>(warm_up_, patch_->thickness)) break;
    if (time(length) < time(best)) best = length;
  }
  return best;
}

Sweep Group::sweep_of(const Step& step, const std::map<int, Slot>& slots,
                      const std::map<int, int>& places) const {
  Sweep sweep{};
  sweep.action = step.action;
  sweep.lead = step.lead;
  std::ranges::copy(step.margin.below, sweep.below);
  std::ranges::copy(step.margin.above, sweep.above);
  sweep.cells = bounds_of(step.cells);
  sweep.source = bounds_of(step.source);
  sweep.components = components_of(step);
  if (step.action == action_compute) {
    const Stage& stage = list_.stages[step.subject];
    sweep.kind = stage.kind;
    std::ranges::copy(stage.numbers, sweep.numbers);
    std::ranges::transform(stage.inputs, sweep.inputs, [&](const Input& input) {
      return input.field == no_field ? Slot{} : slots.at(input.field);
    });
    std::ranges::transform(demand_.results[step.subject], sweep.results,
                           [&](int field) { return slots.at(field); });
    return sweep;
  }
  const Field& field = list_.fields[step.subject];
  sweep.inputs[0] = sweep.results[0] = slots.at(step.subject);
  sweep.trail = held_.at(step.subject).trail;
  if (step.action == action_extend) return sweep;
  sweep.buffer = field.buffer < 0 ? scratch_buffer : field.buffer;
  sweep.first_component = field.buffer < 0 ? places.at(step.subject) : field.first_component;
  return sweep;
}

FusedLaunch Group::launch(const std::map<int, int>& places) const {
  if (cells_.empty()) return {};
  const Patch& patch = *patch_;
  const auto narrow = [](std::int64_t number) { return static_cast<int>(number); };
  const int plane = narrow(plane_size(patch));
  const int row = narrow(patch.columns) + margin_.below[2] + margin_.above[2];
  std::map<int, Slot> slots;
  const int start = narrow(table_elements());
  int elements = 0;
  for (const auto& [field, held] : held_) {
    const int pitch = (held.lead - held.trail + narrow(patch.thickness)) * plane;
    slots[field] = {start + elements - held.trail * plane + margin_.below[1] * row + margin_.below[2], pitch};
    elements += list_.fields[field].components * pitch;
  }

  const Index3 shape{choose_length(), patch.rows, patch.columns};
  const auto count = [&](int axis) { return narrow(divide_up(cells_[axis].size(), shape[axis])); };
  const Schedule schedule{.sweeps = narrow(std::ssize(steps_)),
                          .cells = bounds_of(cells_),
                          .patch = {narrow(shape[0]), narrow(shape[1]), narrow(shape[2])},
                          .patches = {count(0), count(1), count(2)},
                          .warm_up = warm_up_,
                          .overrun = overrun_,
                          .thickness = narrow(patch.thickness),
                          .plane = plane,
                          .row = row,
                          .start = start,
                          .elements = elements,
                          .slack = narrow(patch.slack * patch.thickness) * plane,
                          .tile = {list_.tile_first, list_.tile_plane, list_.tile_row, list_.tile_size}};
  FusedLaunch launch{.blocks = count(0) * count(1) * count(2)};
  append_words(launch.table, schedule);
  std::int64_t busiest = 1;
  Action before = action_load;
  for (const Step& step : steps_) {
    Sweep sweep = sweep_of(step, slots, places);
    sweep.waits = step.action == action_compute || step.action != before ? 1 : 0;
    append_words(launch.table, sweep);
    before = step.action;
    if (step.action == action_compute) busiest = std::max(busiest, count_elements(step, patch));
  }
  launch.size = {
      .threads = narrow(std::min(threads, divide_up(busiest, team_lanes) * team_lanes)),
      .shared_bytes = static_cast<std::size_t>(start + elements + schedule.slack) * list_.element_bytes};
  return launch;
}

}  // namespace triga::stencil
