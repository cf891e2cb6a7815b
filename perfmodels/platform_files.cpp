#include "perfmodels/platform_files.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/error.hpp"
#include "runtime/io/files.hpp"

namespace triga::perfmodels {
namespace {

struct Node {
  std::int64_t cores;
  std::int64_t accelerators;
  std::int64_t device_memory;
};

/// StarPU finds a rank's workers and memories by these names.
std::string node_zone(int rank, const Node& node, const Link& bus) {
  const std::string zone = fmt::format("StarPU-MPI{}", rank);
  const auto host = [&](const std::string& name, const std::string& content = "") {
    return fmt::format("<host id='{}-{}' speed='1Gf'>{}</host>\n", zone, name, content);
  };
  const auto memory = [](std::int64_t accelerator) {
    return accelerator < 0 ? "RAM" : fmt::format("CUDA{}", accelerator);
  };
  std::string hosts = host("MAIN") + host("RAM");
  for (std::int64_t core = 0; core < std::max<std::int64_t>(1, node.cores); ++core)
    hosts += host(fmt::format("CPU{}", core));
  std::string links;
  std::string routes;
  for (std::int64_t from = -1; from < node.accelerators; ++from) {
    if (from >= 0) {
      hosts +=
          host(memory(from), fmt::format("<prop id='memsize' value='{}'/><prop id='memcpy_peer' value='1'/>",
                                         node.device_memory));
      for (const char* way : {"out", "in"}) {
        links += fmt::format("<link id='{}-{}{}' bandwidth='{}Bps' latency='{}s'/>\n", zone, way, from,
                             bus.bandwidth, bus.latency_seconds);
      }
    }
    for (std::int64_t to = -1; to < node.accelerators; ++to) {
      if (to == from) continue;
      routes +=
          fmt::format("<route src='{0}-{1}' dst='{0}-{2}' symmetrical='NO'>", zone, memory(from), memory(to));
      if (from >= 0) routes += fmt::format("<link_ctn id='{}-out{}'/>", zone, from);
      if (to >= 0) routes += fmt::format("<link_ctn id='{}-in{}'/>", zone, to);
      routes += "</route>\n";
    }
  }
  return fmt::format("<zone id='{}' routing='Full'>\n{}{}{}</zone>\n", zone, hosts, links, routes);
}

/// A row and a column for main memory, and one for each accelerator.
std::string bus_table(const Node& node, double entry) {
  std::string table;
  for (std::int64_t from = 0; from <= node.accelerators; ++from) {
    for (std::int64_t to = 0; to <= node.accelerators; ++to)
      table += fmt::format("{:e}\t", from == to ? 0 : entry);
    table += "\n";
  }
  return table;
}

}  // namespace

void write_platform_files(const std::filesystem::path& folder, const Platform& platform, int nodes,
                          const TaskGraph& graph) {
  const std::int64_t cores = std::ranges::count(graph.workers, DeviceKind::cpu);
  const Node node{cores, std::ssize(graph.workers) - cores, graph.device_memory};
  // SimGrid knows its format by this address, and does not fetch it.
  std::string xml = fmt::format(
      "<?xml version='1.0'?>\n<!DOCTYPE platform SYSTEM 'https://simgrid.org/simgrid.dtd'>\n"
      "<platform version='4.1'>\n<zone id='root' routing='None'>\n"
      "<cluster id='cluster' prefix='node' suffix='' radical='0-{}' speed='1Gf' bw='{}Bps' lat='{}s' "
      "sharing_policy='SPLITDUPLEX'/>\n",
      nodes - 1, platform.network.bandwidth, platform.network.latency_seconds / 2);
  std::string hosts;
  for (int rank = 0; rank < nodes; ++rank) {
    xml += node_zone(rank, node, platform.bus);
    hosts += fmt::format("node{}\n", rank);
  }
  std::filesystem::create_directory(folder / "bus");
  const auto write = [&](const char* name, const std::string& content) {
    if (!detail::replace_file(folder / name, content))
      throw Error((folder / name).string() + ": cannot be written");
  };
  write("platform.xml", xml + "</zone>\n</platform>\n");
  write("hosts", hosts);
  write("bus/node.config", "");
  write("bus/node.bandwidth", bus_table(node, platform.bus.bandwidth / 1e6));
  write("bus/node.latency", bus_table(node, platform.bus.latency_seconds * 1e6));
}

}  // namespace triga::perfmodels
