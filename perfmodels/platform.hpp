#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/machine/simulated_node.hpp"

namespace triga::perfmodels {

struct Link {
  /// In each direction, in bytes per second.
  double bandwidth = 0;
  double latency_seconds = 0;
};

/// A cluster of like nodes, each with one link to a switch that is never the limit.
struct Platform {
  std::string name;
  std::string description;
  /// Nothing stands for this machine, with its measured models.
  std::optional<SimulatedNode> node;
  /// Between main memory and each accelerator.
  Link bus;
  Link network;
};

/// The first is this machine.
const std::vector<Platform>& built_in_platforms();

/// A built-in one, or a JSON file as docs/prediction.md describes. Throws `InputError`.
Platform find_platform(const std::string& name);

}  // namespace triga::perfmodels
