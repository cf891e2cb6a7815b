#include "perfmodels/platform.hpp"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "runtime/error.hpp"
#include "runtime/io/json_text.hpp"

namespace triga::perfmodels {
namespace {

using nlohmann::json;

constexpr double giga = 1e9;

SimulatedDevice device(std::string name, double gflops, double gigabytes_per_second, double gibibytes) {
  return {std::move(name), gflops * giga, gigabytes_per_second * giga,
          std::llround(std::ldexp(gibibytes, 30))};
}

Link link(double gigabytes_per_second, double microseconds) {
  return {gigabytes_per_second * giga, microseconds * 1e-6};
}

/// An object of a platform's file, which knows its own place for messages.
class Section {
 public:
  Section(const json& object, std::string place, const std::set<std::string>& keys)
      : object_(object), place_(std::move(place)) {
    if (!object.is_object()) throw InputError(fmt::format("{}must be an object", place_));
    for (const auto& [key, value] : object.items()) {
      if (!keys.contains(key))
        throw InputError(fmt::format("{}there is no key {}", place_, json(key).dump()));
    }
  }

  [[nodiscard]] Section section(const std::string& key, const std::set<std::string>& keys) const {
    return {at(key), place_ + key + ": ", keys};
  }

  [[nodiscard]] double number(const std::string& key, double least = 1e-3, double most = 1e6) const {
    const json& value = at(key);
    if (value.is_number() && value >= least && value <= most) return value;
    throw InputError(fmt::format("{}{} must be a number from {} to {}", place_, key, least, most));
  }

  [[nodiscard]] int count(const std::string& key, int most) const {
    const double value = number(key, 1, most);
    if (value != std::floor(value)) throw InputError(fmt::format("{}{} must be a whole number", place_, key));
    return static_cast<int>(value);
  }

  [[nodiscard]] SimulatedDevice as_device(const std::string& name) const {
    return device(name, number("gflops"), number("gigabytes_per_second"), number("memory_gib"));
  }

  [[nodiscard]] Link link_at(const std::string& key) const {
    const Section rates = section(key, {"gigabytes_per_second", "latency_microseconds"});
    return link(rates.number("gigabytes_per_second"), rates.number("latency_microseconds"));
  }

 private:
  [[nodiscard]] const json& at(const std::string& key) const {
    if (!object_.contains(key)) throw InputError(fmt::format("{}{} is missing", place_, key));
    return object_[key];
  }

  const json& object_;
  std::string place_;
};

Platform read_platform(const std::string& path) {
  constexpr int most_cores = 128;
  constexpr int most_accelerators = 8;
  constexpr int most_mib = 1;
  const json stored = detail::read_json(path, most_mib);
  const Section file(stored, path + ": ", {"cpu", "accelerators", "network"});
  const Section cpu = file.section("cpu", {"cores", "gflops", "gigabytes_per_second", "memory_gib"});
  SimulatedNode node{cpu.count("cores", most_cores), cpu.as_device("CPU")};
  Link bus = built_in_platforms().front().bus;
  if (stored.contains("accelerators")) {
    const Section each =
        file.section("accelerators", {"count", "gflops", "gigabytes_per_second", "memory_gib", "bus"});
    node.accelerators = each.count("count", most_accelerators);
    node.accelerator = each.as_device("accelerator");
    bus = each.link_at("bus");
  }
  return {path, "as the file describes", node, bus, file.link_at("network")};
}

}  // namespace

const std::vector<Platform>& built_in_platforms() {
  const auto make = [](const char* name, const SimulatedNode& node, Link bus, Link network) {
    return Platform{name,
                    fmt::format("{} cores of {}, {} x {}", node.cores, node.cpu.name, node.accelerators,
                                node.accelerator.name),
                    node, bus, network};
  };
  static const std::vector<Platform> platforms{
      {"here", "this machine, with its measured models", std::nullopt, link(10, 10), link(5, 20)},
      make("gpu-node", {16, device("a server CPU", 1280, 200, 256), 2, device("A100", 9700, 1555, 40)},
           link(24, 10), link(12.5, 2)),
      make("large-gpu-node", {64, device("a server CPU", 2500, 200, 512), 4, device("A100", 9700, 1555, 40)},
           link(24, 10), link(25, 2)),
      make("cane", {24, device("Opteron 6234", 230.4, 102.4, 64), 2, device("Tesla M2050", 512, 148.4, 3)},
           link(6, 10), link(3.2, 2)),
      make("rzhasgpu",
           {16, device("Xeon E5-2667 v3", 819, 136, 128), 4, device("half a Tesla K80", 935, 240, 12)},
           link(12, 10), link(3.2, 2)),
      make("xeon-phi", {16, device("Xeon E5-2630 v3", 614, 118, 64), 2, device("Xeon Phi", 1003, 240, 5.6)},
           link(6, 10), link(3.2, 2)),
      make("aziz", {24, device("Xeon E5-2695", 460.8, 119, 96), 1, device("Tesla K20", 1170, 208, 5)},
           link(6, 10), link(3.2, 2))};
  return platforms;
}

Platform find_platform(const std::string& name) {
  std::string known;
  for (const Platform& platform : built_in_platforms()) {
    if (platform.name == name) return platform;
    known += platform.name + ", ";
  }
  if (std::error_code absent; std::filesystem::exists(name, absent)) return read_platform(name);
  throw InputError(fmt::format("'{}' is not a platform; there are {}or give a JSON file", name, known));
}

}  // namespace triga::perfmodels
