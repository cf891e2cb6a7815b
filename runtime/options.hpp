#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/kernel/device_kind.hpp"
#include "runtime/machine/simulated_node.hpp"

namespace triga {

/// What a run may use. Whatever is left unset is chosen from the machine.
struct RuntimeOptions {
  /// Empty means every core and accelerator, but no OpenCL device that is itself a CPU.
  std::vector<DeviceKind> devices;
  /// CPU workers on each rank.
  std::optional<int> cpus;
  /// The name of a StarPU scheduling policy.
  std::optional<std::string> scheduler;
  /// Bytes of tiles that a rank keeps in memory; the rest streams from disk.
  std::optional<std::int64_t> memory;
  /// Bytes that a rank uses on each device; the rest streams from the host.
  std::optional<std::int64_t> device_memory;
  /// Bytes per tile.
  std::optional<std::int64_t> tile_bytes;
  /// Where tiles go that do not fit in memory.
  std::optional<std::filesystem::path> scratch;
  /// Draw a progress bar when stderr is a terminal.
  bool show_progress = false;
  /// Share the work out between the ranks by their speeds, rather than evenly.
  bool balances = true;
  /// Keep an event for every task and message; see `Runtime::trace`.
  bool records_trace = false;
  /// Write the tasks down instead of running them; see rehearsal.hpp.
  bool rehearses = false;
  /// What to make the dry run for, if not this machine.
  std::optional<SimulatedNode> simulated_node;
  /// The folder in which a solver saves its progress, and from which it goes on.
  std::optional<std::filesystem::path> checkpoint;
  /// Seconds between checkpoints.
  std::optional<double> checkpoint_seconds;
};

/// Reads "auto" or a list such as "cpu,cuda". Throws `InputError`.
std::vector<DeviceKind> parse_devices(std::string_view list);

/// The StarPU policies that can run any task graph.
std::vector<std::string> scheduler_names();

/// Reads a size such as "512M" or "1.5GiB", in powers of 1024. Throws `InputError`.
std::int64_t parse_bytes(std::string_view text);

/// Writes a size for people, such as "1.5 GiB".
std::string format_bytes(std::int64_t bytes);

}  // namespace triga
