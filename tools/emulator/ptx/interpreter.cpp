#include "tools/emulator/ptx/interpreter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <span>

#include "tools/emulator/ptx/shared_memory.hpp"

namespace triga::emulator {
namespace {

/// Lanes, by the instruction that they are at.
using LanesAt = std::map<int, LaneMask>;

struct Warp {
  std::vector<Lanes> registers;
  std::vector<std::byte> stacks;
  int first_thread = 0;
  LaneMask lanes = 0;
  LanesAt ready, at_shuffle, at_barrier;
};

std::size_t smallest_shared_access(const Kernel& kernel) {
  int bytes = 8;
  for (const Instruction& instruction : kernel.code) {
    if (instruction.space == Instruction::Space::shared) bytes = std::min(bytes, instruction.element_bytes);
  }
  return bytes;
}

class Interpreter {
 public:
  Interpreter(const Kernel& kernel, Launch launch, const GlobalAccess& global)
      : kernel_(kernel),
        launch_(std::move(launch)),
        global_(global),
        shared_(launch_.dynamic_shared_bytes, kernel.static_shared_bytes, smallest_shared_access(kernel)) {
    Warp warp{.registers = std::vector<Lanes>(kernel.registers),
              .stacks = std::vector<std::byte>(warp_size * kernel.local_bytes)};
    for (const auto& [index, value] : kernel.constants) warp.registers[index].fill(value);
    for (int axis = 0; axis < 3; ++axis) {
      warp.registers[block_size + axis].fill(launch_.block.sizes[axis]);
      warp.registers[grid_size + axis].fill(launch_.grid.sizes[axis]);
    }
    // Without barriers each warp runs to its end, so one set of registers serves them all.
    warps_.assign(kernel.has_barrier ? warps_per_block() : 1, warp);
  }

  std::uint64_t run() {
    const std::uint64_t blocks = launch_.grid.count();
    for (std::uint64_t turn = 0; turn < blocks; ++turn) {
      const std::uint64_t block = in_order(turn, blocks);
      try {
        run_block(block);
      } catch (const Fault& fault) {
        throw Fault(fmt::format("block {}: {}", block, fault.what()));
      }
    }
    return instructions_;
  }

 private:
  std::uint64_t warps_per_block() const { return (launch_.block.count() + warp_size - 1) / warp_size; }

  std::uint64_t in_order(std::uint64_t turn, std::uint64_t count) const {
    return launch_.is_backwards ? count - 1 - turn : turn;
  }

  void run_block(std::uint64_t block) {
    shared_.start_block();
    for (std::uint64_t turn = 0; turn < warps_per_block(); ++turn) {
      Warp& warp = warps_[turn % warps_.size()];
      start(warp, block, int(in_order(turn, warps_per_block())));
      advance(warp);
    }
    while (open_barrier())
      for (Warp& warp : warps_) advance(warp);
  }

  void start(Warp& warp, std::uint64_t block, int index) const {
    warp.first_thread = index * warp_size;
    const auto threads = std::min<std::uint64_t>(warp_size, launch_.block.count() - warp.first_thread);
    warp.lanes = ~LaneMask{0} >> (warp_size - threads);
    warp.ready = {{0, warp.lanes}};
    std::ranges::fill(warp.stacks, std::byte{0xff});
    const auto place = launch_.grid.coordinates(block);
    for (int axis = 0; axis < 3; ++axis) warp.registers[block_index + axis].fill(place[axis]);
    for_each_lane(warp.lanes, [&](int lane) {
      const auto thread = launch_.block.coordinates(warp.first_thread + lane);
      for (int axis = 0; axis < 3; ++axis) warp.registers[thread_index + axis][lane] = thread[axis];
    });
  }

  /// Returns false if the block has ended. As in OpenCL, a thread that has returned does not count as
  /// arrived.
  bool open_barrier() {
    const auto waiting =
        std::ranges::find_if(warps_, [](const Warp& warp) { return !warp.at_barrier.empty(); });
    if (waiting == warps_.end()) return false;
    const int barrier = waiting->at_barrier.begin()->first;
    for (Warp& warp : warps_) {
      if (warp.at_barrier[barrier] != warp.lanes) throw Fault("not all threads reach the same barrier");
      warp.at_barrier.clear();
      warp.ready = {{barrier + 1, warp.lanes}};
    }
    shared_.pass_barrier();
    return true;
  }

  /// Runs until every lane has ended or is at a barrier. The earliest lanes go first, so that parted ones
  /// meet again.
  void advance(Warp& warp) {
    while (!warp.ready.empty()) {
      const auto [first, mask] = *warp.ready.begin();
      warp.ready.erase(warp.ready.begin());
      run_together(warp, first, mask);
    }
    if (!warp.at_shuffle.empty())
      throw Fault("not all lanes reach " + kernel_.code[warp.at_shuffle.begin()->first].text);
  }

  /// Runs these lanes until they branch, wait, end or catch up with others.
  void run_together(Warp& warp, int at, LaneMask mask) {
    using enum Instruction::Kind;
    const int others_at = warp.ready.empty() ? -1 : warp.ready.begin()->first;
    for (; at != others_at; ++at) {
      const Instruction& instruction = kernel_.code[at];
      ++instructions_;
      const LaneMask active = mask & guard_of(warp, instruction);
      if (active == 0) continue;
      if (instruction.kind == compute) {
        instruction.compute(warp.registers.data(), instruction, active);
      } else if (instruction.kind == load || instruction.kind == store) {
        access(warp, instruction, active);
      } else {
        if (instruction.kind == branch) warp.ready[instruction.branch_target] |= active;
        if (instruction.kind == barrier) warp.at_barrier[at] |= active;
        if (instruction.kind == shuffle) arrive_at_shuffle(warp, at, active);
        if (active != mask) warp.ready[at + 1] |= mask & ~active;
        return;
      }
    }
    warp.ready[at] |= mask;
  }

  static LaneMask guard_of(const Warp& warp, const Instruction& instruction) {
    if (instruction.guard < 0) return ~LaneMask{0};
    LaneMask holds = 0;
    for (int lane = 0; lane < warp_size; ++lane)
      holds |= LaneMask(warp.registers[instruction.guard][lane] & 1) << lane;
    return instruction.is_guard_negated ? ~holds : holds;
  }

  void arrive_at_shuffle(Warp& warp, int at, LaneMask arriving) const {
    const auto operand = [&](int index) -> Lanes& {
      return warp.registers[kernel_.code[at].operands[index]];
    };
    Lanes &result = operand(0), &is_in_range = operand(1);
    const Lanes source = operand(2), &distance = operand(3), &last_lane = operand(4), &members = operand(5);
    const LaneMask arrived = warp.at_shuffle[at] |= arriving;
    if (arrived != LaneMask(members[std::countr_zero(arrived)])) return;
    for_each_lane(arrived, [&](int lane) {
      const auto partner = (lane ^ distance[lane]) % warp_size;
      if (last_lane[lane] != warp_size - 1) throw Fault("unknown width of " + kernel_.code[at].text);
      if ((arrived >> partner & 1) == 0) throw Fault("an idle lane is read by " + kernel_.code[at].text);
      result[lane] = source[partner];
      is_in_range[lane] = 1;
    });
    warp.at_shuffle.erase(at);
    warp.ready[at + 1] |= arrived;
  }

  void access(Warp& warp, const Instruction& instruction, LaneMask mask) try {
    using enum Instruction::Space;
    const bool writes = instruction.kind == Instruction::Kind::store;
    const std::size_t bytes = instruction.element_bytes * (instruction.operands.size() - 1);
    Lanes addresses = warp.registers[instruction.operands[0]];
    for (auto& address : addresses) address += instruction.offset;
    const std::uint64_t shift = instruction.space == global ? global_(addresses, mask, bytes, writes) : 0;
    for_each_lane(mask, [&](int lane) {
      const std::uint64_t address = addresses[lane];
      const auto within = [&](std::span<std::byte> memory) {
        if (address >= memory.size() || address + bytes > memory.size())
          throw Fault("an address outside the stack or the parameters");
        return &memory[address];
      };
      if (instruction.space != parameter && (address & (bytes - 1)) != 0) throw Fault("a misaligned address");
      std::byte* place =
          instruction.space == global ? reinterpret_cast<std::byte*>(address + shift)
          : instruction.space == shared
              ? shared_.access(std::uint32_t(address), bytes, warp.first_thread + lane, writes)
          : instruction.space == local
              ? within(std::span(warp.stacks).subspan(lane * kernel_.local_bytes, kernel_.local_bytes))
              : within(launch_.parameters);
      for (const int operand : std::span(instruction.operands).subspan(1)) {
        transfer(instruction, warp.registers[operand][lane], place);
        place += instruction.element_bytes;
      }
    });
  } catch (const Fault& fault) {
    throw Fault(fmt::format("{}, at {}", fault.what(), instruction.text));
  }

  static void transfer(const Instruction& instruction, std::uint64_t& value, std::byte* place) {
    const auto as = [&]<class Signed>(Signed element) {
      if (instruction.kind == Instruction::Kind::store) {
        element = static_cast<Signed>(value);
        std::memcpy(place, &element, sizeof element);
      } else {
        std::memcpy(&element, place, sizeof element);
        value = instruction.is_signed ? std::uint64_t(element) : std::make_unsigned_t<Signed>(element);
      }
    };
    switch (instruction.element_bytes) {
      case 1:
        return as(std::int8_t{});
      case 2:
        return as(std::int16_t{});
      case 4:
        return as(std::int32_t{});
      default:
        return as(std::int64_t{});
    }
  }

  const Kernel& kernel_;
  Launch launch_;
  const GlobalAccess& global_;
  SharedMemory shared_;
  std::vector<Warp> warps_;
  std::uint64_t instructions_ = 0;
};

}  // namespace

std::uint64_t run_kernel(const Kernel& kernel, Launch launch, const GlobalAccess& global) {
  return Interpreter(kernel, std::move(launch), global).run();
}

}  // namespace triga::emulator
