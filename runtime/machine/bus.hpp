#pragma once

#include "runtime/machine/accelerators.hpp"

namespace triga::detail {

/// One direction between two memories. The defaults stand in where nothing could be measured.
struct BusLink {
  double bytes_per_second = 10e9;
  double latency_seconds = 10e-6;
};

struct HostLinks {
  BusLink to_device;
  BusLink to_host;
};

/// These touch no other device, and do not fail if a device has filled up meanwhile.
HostLinks measure_host_links(const Accelerator& device);
/// Both are CUDA GPUs.
BusLink measure_peer_link(const Accelerator& from, const Accelerator& to);

}  // namespace triga::detail
