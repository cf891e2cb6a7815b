#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>
#include "runtime/engine/backend.hpp"
#include "runtime/machine/numa_domains.hpp"
#include "runtime/support/submit_clock.hpp"
#include "runtime/trace/statistics.hpp"

namespace triga::detail {

/// Everything behind a `Runtime`. It checks tasks, decides which rank and which devices may run them, and
/// hands them to its back end. Buffers keep it alive.
class Engine {
 public:
  using HostWork = std::function<void(const Launch&)>;

  Engine(RuntimeOptions options, std::shared_ptr<Ranks> ranks);
  ~Engine();
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  [[nodiscard]] const RuntimeOptions& options() const { return options_; }
  [[nodiscard]] Ranks& ranks() const { return *ranks_; }
  [[nodiscard]] const Placement& placement() const { return node_.placement; }
  [[nodiscard]] const std::string& scheduler() const { return scheduler_; }
  [[nodiscard]] Backend& backend() const { return *backend_; }
  [[nodiscard]] std::span<const Worker> workers() const { return backend_->workers(); }
  [[nodiscard]] ModelRegistry& models() const { return backend_->models(); }

  /// `host_work`, if given, runs in place of the codelet, and counts as compute time only if the codelet
  /// declares flops. An urgent task goes before others that are ready.
  void submit(const Codelet& codelet, std::int64_t items, std::span<const Operand> operands,
              HostWork host_work = {}, bool is_urgent = false);
  /// For a rank that has only cores. Without a codelet the task is just the copies.
  void submit_with_copies(const Codelet* codelet, std::int64_t items, std::span<const Operand> operands,
                          HaloCopies copies, bool is_urgent);
  /// See `Backend`. These also keep the time of the submitting thread.
  void wait();
  void restart_compute();
  void* open_view(Storage& storage, Access mode, const void* view);
  /// The buffer then counts as written.
  void receive(Storage& storage, int rank, std::int64_t tag);
  /// Collective, so that the tags agree between ranks. Returns the first of them.
  std::int64_t take_tags(std::int64_t count) { return std::exchange(next_tag_, next_tag_ + count); }

  /// Whether tiles get an `AffinityPlan`.
  [[nodiscard]] bool uses_affinity() const;
  /// The CPU workers that suit one of a row of tiles, as `Affinity` holds them.
  std::span<std::uint32_t> numa_workers(std::int64_t tile, std::int64_t tiles);

  /// See `triga::confine` and `triga::keep_checkpoints_in`.
  void confine(DeviceKind kind, std::int64_t tile_bytes);
  void keep_checkpoints_in(std::optional<std::filesystem::path> folder, std::optional<double> seconds);
  /// See `GpusAlone`.
  void spare_cores(bool spares) { spares_cores_ = spares; }
  /// See `OnCores`. Returns the setting before.
  bool keep_to_cores(bool keeps) { return std::exchange(keeps_to_cores_, keeps); }
  /// Undoes the settings that were made for StarPU and the drivers.
  void restore_environment() { node_.environment.restore(); }

  /// Of all the `HaloMailbox`es.
  std::int64_t& mailbox_bytes() { return mailbox_bytes_; }
  void count_migration() { ++migrations_; }
  /// Collective. No task may be running.
  std::vector<RankStatistics> statistics();

 private:
  /// What a worker can take. One stands for all the cores, so that a task costs no more to submit to many.
  struct Capacity {
    std::size_t worker;
    DeviceKind kind;
    std::int64_t memory_budget;
    std::int64_t largest_buffer;
  };

  void submit(Submission task, bool is_urgent);
  /// Throws `InputError` if no device can take the task.
  [[nodiscard]] DeviceKinds admit(const Codelet& codelet, std::span<const Operand> operands);
  /// Warns once for each kind of device that lacks a library of the codelet, or throws if it `is_fatal`.
  void report_missing_library(const Codelet& codelet, DeviceKind kind, bool is_fatal);

  RuntimeOptions options_;
  const std::shared_ptr<Ranks> ranks_;
  Node node_;
  const std::string scheduler_;
  std::unique_ptr<Backend> backend_;
  NumaDomains numa_;
  std::vector<Capacity> capacities_;
  bool has_cores_ = false;
  SubmitClock submit_clock_;
  std::optional<DeviceKind> confined_to_;
  DeviceKinds reported_libraries_;
  bool keeps_to_cores_ = false;
  std::int64_t next_tag_ = 0;
  std::int64_t mailbox_bytes_ = 0;
  std::int64_t migrations_ = 0;
  bool spares_cores_ = false;
};

/// Throws `Error` if a buffer is missing, or is read before anything has written it; StarPU would abort.
void check_operands(const Codelet& codelet, std::span<const Operand> operands);

}  // namespace triga::detail
