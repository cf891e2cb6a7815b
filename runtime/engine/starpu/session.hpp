#pragma once

#include <string>
#include <vector>

#include "runtime/io/files.hpp"
#include "runtime/machine/placement.hpp"
#include "runtime/ranks.hpp"
#include "runtime/support/environment.hpp"

namespace triga::detail {

/// A cache line, so that aligned vector loads are aligned.
inline constexpr std::size_t buffer_alignment = 64;

/// Throws `InputError` for options that no machine could satisfy.
void validate(const RuntimeOptions& options);

/// StarPU and StarPU-MPI, running with the settings that suit this rank's placement.
class Session {
 public:
  /// Collective. `visible` are all the accelerators that StarPU will see, whether or not this rank uses them.
  Session(const RuntimeOptions& options, const Topology& topology, const Placement& placement,
          const std::vector<Accelerator>& visible, const CacheDirectory& cache, Environment& environment,
          Ranks& ranks);
  ~Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  /// Collective. Ends the workers; no task or buffer may be left.
  void stop();

  [[nodiscard]] const std::string& scheduler() const { return scheduler_; }
  /// Whether the policy is known to cope with tasks that only some of the CPU workers may run.
  [[nodiscard]] bool heeds_worker_lists() const {
    return scheduler_ == "lws" || scheduler_ == "eager" || scheduler_.starts_with("dmda");
  }

 private:
  const Ranks& ranks_;
  const Topology& topology_;
  /// Of the calling thread, which gets it back.
  Slot own_binding_;
  std::string scheduler_;
  bool running_ = false;
  bool connected_ = false;
};

}  // namespace triga::detail
