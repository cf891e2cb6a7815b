#pragma once

#include <string>

#include "runtime/machine/node.hpp"
#include "runtime/ranks.hpp"

namespace triga::detail {

/// Of buffers in main memory: a cache line, so that aligned vector loads are aligned. Beside a CUDA GPU it is
/// a page, so that each buffer can be pinned by itself.
std::size_t host_alignment(const Placement& placement);

/// StarPU and StarPU-MPI, running with the settings that suit this rank's placement.
class Session {
 public:
  /// Collective.
  Session(const RuntimeOptions& options, Node& node, std::string scheduler, Ranks& ranks);
  ~Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  /// Collective. Ends the workers; no task or buffer may be left.
  void stop();

 private:
  const Ranks& ranks_;
  const Topology& topology_;
  /// StarPU keeps a pointer to it.
  std::string scheduler_;
  /// Of the calling thread, which gets it back.
  Slot own_binding_;
  bool running_ = false;
  bool connected_ = false;
};

}  // namespace triga::detail
