// A user's codelet with temporaries, on a CUDA GPU whose budget of 4 MiB is full of tiles.
//   temporaries-test SCRATCH LAST
// gives the sizes of the temporaries and of one last buffer. It prints how many numbers came out wrong.

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <vector>

#include "codelets/dense/vector.hpp"
#include "runtime/launcher.hpp"
#include "runtime/runtime.hpp"

namespace triga {
namespace {

/// Only so many numbers of a buffer are used, since the emulator is slow.
constexpr int used = 64;

/// y = y + 2 y, by way of the scratch buffer.
void triple_on_cuda(const Launch& launch, const DeviceContext& device) {
  const Argument y = launch.arguments[0];
  const Argument twice = device.launcher->scratch(launch.arguments[1].as<int>());
  device.launcher->start(dense::vector_scale, used, twice, 2.0, y);
  device.launcher->start(dense::vector_add, used, y, 1.0, twice);
}

constexpr Codelet triple{.name = "triple", .cuda = triple_on_cuda};

std::int64_t count_wrong(int scratch_bytes, std::int64_t last_bytes) {
  Runtime runtime({.devices = {DeviceKind::cuda}, .device_memory = parse_bytes("4M")});
  const auto filled = [&](std::int64_t bytes, double value) {
    auto buffer = runtime.allocate<double>(bytes / 8);
    runtime.submit(dense::vector_fill.over(used), write(buffer), value);
    return buffer;
  };
  std::vector<Buffer<double>> tiles;
  while (tiles.size() < 20) tiles.push_back(filled(parse_bytes("256K"), static_cast<double>(tiles.size())));
  runtime.wait();
  for (const auto& tile : tiles)
    runtime.submit(Kernel<TRIGA_UPDATE(double), int>{&triple}, update(tile), scratch_bytes);
  runtime.wait();
  tiles.push_back(filled(last_bytes, 3.0 * static_cast<double>(tiles.size())));

  std::int64_t wrong = 0;
  for (std::size_t tile = 0; tile < tiles.size(); ++tile) {
    const HostView view(read(tiles[tile]));
    wrong += used - std::count(view.begin(), view.begin() + used, 3.0 * static_cast<double>(tile));
  }
  return wrong;
}

}  // namespace
}  // namespace triga

int main(int /*count*/, char** words) {
  try {
    fmt::print("{} wrong\n", triga::count_wrong(static_cast<int>(triga::parse_bytes(words[1])),
                                                triga::parse_bytes(words[2])));
  } catch (const std::exception& error) {
    std::puts(error.what());
    return 1;
  }
}
