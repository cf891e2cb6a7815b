// The emulator's environment variables, which docs/gpu.md describes.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <cstdlib>
#include <string>

namespace triga::emulator {

struct Settings {
  static std::string read(const std::string& name, const std::string& usual = "") {
    const char* text = std::getenv(("TRIGA_EMULATOR_" + name).c_str());
    return text ? text : usual;
  }

  int gpus = std::stoi(read("GPUS", "1"));
  std::uint64_t device_bytes = std::stoull(read("MIB", "81559")) << 20;
  /// The most for a block.
  std::size_t shared_bytes = std::stoull(read("SHARED_KIB", "227")) << 10;
  int multiprocessors = std::stoi(read("MULTIPROCESSORS", "132"));
  std::uint64_t seed = std::stoull(read("SEED", "1"));
  /// Holds a lock for each GPU, which then admits one process.
  std::string exclusive_folder = read("EXCLUSIVE");
  /// As cudaDriverGetVersion gives it.
  int driver = std::stoi(read("DRIVER", std::to_string(CUDART_VERSION)));
  /// The numbers of the GPUs whose free memory another program takes, once there have been so many launches.
  std::string full_gpus = read("FULL");
  std::uint64_t full_after = std::stoull(read("FULL_AFTER", "0"));
  /// CALL:N makes the Nth call of that name fail.
  std::string failing_call = read("FAIL");
  std::string counters_file = read("COUNTERS");
  /// Gets the name of each kernel at its first launch.
  std::string launched_file = read("LAUNCHED");
  /// Launches and copies are counted but not carried out.
  bool only_counts = read("ONLY_COUNT") == "1";
};

}  // namespace triga::emulator
