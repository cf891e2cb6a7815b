#include "runtime/engine/starpu/bus_files.hpp"

#include <fmt/core.h>
#include <starpu.h>

#include <algorithm>
#include <vector>

#include "runtime/io/files.hpp"
#include "runtime/machine/bus.hpp"

namespace triga::detail {
namespace {

/// From each memory to each. The NUMA nodes come first, then all CUDA devices, then all OpenCL devices.
using BusTable = std::vector<std::vector<BusLink>>;

BusLink through_host(const BusLink& first, const BusLink& second) {
  return {1 / (1 / first.bytes_per_second + 1 / second.bytes_per_second),
          first.latency_seconds + second.latency_seconds};
}

BusTable measure_table(int numa_nodes, ListedDevices listed, std::span<const Accelerator> used) {
  const int memories = numa_nodes + listed.cuda + listed.opencl;
  BusTable table(memories, std::vector<BusLink>(memories));
  const auto place_of = [&](const Accelerator& device) {
    return numa_nodes + (device.kind == DeviceKind::cuda ? 0 : listed.cuda) + device.index;
  };
  for (const Accelerator& device : used) {
    const HostLinks links = measure_host_links(device);
    for (int numa = 0; numa < numa_nodes; ++numa) {
      table.at(numa).at(place_of(device)) = links.to_device;
      table.at(place_of(device)).at(numa) = links.to_host;
    }
  }
  for (const Accelerator& from : used) {
    for (const Accelerator& to : used) {
      if (&from == &to) continue;
      const bool are_peers = from.kind == DeviceKind::cuda && to.kind == DeviceKind::cuda;
      table[place_of(from)][place_of(to)] =
          are_peers ? measure_peer_link(from, to)
                    : through_host(table[place_of(from)][0], table[0][place_of(to)]);
    }
  }
  return table;
}

std::string format_table(const BusTable& table, double BusLink::*entry, double unit) {
  std::string text;
  for (std::size_t from = 0; from < table.size(); ++from) {
    // StarPU drops a number that no tab follows.
    for (std::size_t to = 0; to < table.size(); ++to)
      text += fmt::format("{:e}\t", from == to ? 0 : table[from][to].*entry / unit);
    text += '\n';
  }
  return text;
}

/// Each device's NUMA nodes, best first. StarPU only binds threads by it, which Triga does itself.
std::string format_affinity(int numa_nodes, ListedDevices listed) {
  std::string text = "# GPU\tNUMA0\t\n";
  for (const int count : {listed.cuda, listed.opencl}) {
    for (int device = 0; device < count; ++device) {
      text += fmt::format("{}\t", device);
      for (int numa = 0; numa < numa_nodes; ++numa) text += fmt::format("{}\t", numa);
      text += '\n';
    }
  }
  return text;
}

}  // namespace

void write_bus_files(const std::filesystem::path& folder, const Topology& topology, ListedDevices listed,
                     std::span<const Accelerator> used) {
  const int numa_nodes = std::min(topology.count_numa_nodes(), STARPU_MAXNUMANODES);
  const BusTable table = measure_table(numa_nodes, listed, used);
  std::string counts =
      fmt::format("{}\n{}\n{}\n{}\n", topology.count_cores(), numa_nodes, listed.cuda, listed.opencl);
  for (int kind = STARPU_OPENCL_RAM + 1; kind < STARPU_NRAM; ++kind) counts += "0\n";

  std::error_code exists_already;
  std::filesystem::create_directory(folder, exists_already);
  const std::string host = variable("STARPU_HOSTNAME").value_or("");
  const auto write = [&](const char* ending, const std::string& content) {
    replace_file(folder / (host + ending), content);
  };
  write(".bandwidth", format_table(table, &BusLink::bytes_per_second, 1e6));
  write(".latency", format_table(table, &BusLink::latency_seconds, 1e-6));
  write(".affinity", format_affinity(numa_nodes, listed));
  // Only a simulation reads these two, but StarPU measures everything if they are absent.
  write(".platform.xml", "");
  write(".platform.v4.xml", "");
  write(".config", counts);
}

}  // namespace triga::detail
