#include "runtime/machine/accelerator_shares.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <iterator>

#include "runtime/comm/joint_warning.hpp"
#include "runtime/comm/processes.hpp"
#include "runtime/error.hpp"
#include "runtime/support/environment.hpp"
#include "runtime/support/index_range.hpp"

namespace triga::detail {
namespace {

constexpr std::int64_t least_device_room = std::int64_t{128} << 20;

/// Among the lone runs on this node, unless the launcher or a script has given each its own devices.
std::optional<Claim> place_among_lone_runs(int visible, const Ranks& ranks) {
  if (ranks.count() > 1 || !runs_alone()) return std::nullopt;
  const Job job = announced_job();
  if (job.starter == Job::Starter::srun)
    return number_in("SLURM_GPUS_ON_NODE") > visible ? std::nullopt : job.place;
  const auto process = find_task_process();
  // These are the settings from before Triga hid any device.
  const auto is_own = [&](const char* name) {
    return process && variable_of(getpid(), name) != variable_of(process->launcher, name);
  };
  return is_own("CUDA_VISIBLE_DEVICES") || is_own("ROCR_VISIBLE_DEVICES") ? std::nullopt : job.place;
}

/// Shares out the devices of a node, one kind at a time.
class DeviceShares {
 public:
  DeviceShares(const RuntimeOptions& options, Ranks& ranks, Placement& placement)
      : options_(options), ranks_(ranks), placement_(placement) {}

  /// Collective.
  void take(std::vector<Accelerator> alike) {
    if (!ranks_.any(!alike.empty())) return;
    const auto lone_runs = place_among_lone_runs(static_cast<int>(alike.size()), ranks_);
    const Claim among = lone_runs.value_or(claim(names_of(alike), ranks_));
    lone_sharers_ = lone_runs ? divide_up(lone_runs->claimants, std::ssize(alike)) : 1;
    const std::vector<Accelerator> offered = share_of(alike, among);
    std::vector<Accelerator> opened = open(offered);
    holdings_ = ranks_.text_from_each(names_of(opened));
    if (opened.empty()) {
      // It shares one that another rank could open.
      std::erase_if(alike, [&](const Accelerator& device) { return holders_of(device) == 0; });
      opened = open(share_of(alike, among));
    }
    holdings_ = ranks_.text_from_each(names_of(opened));

    for (const Accelerator& device : offered) {
      if (holders_of(device) == 0) {
        warn_of_others(device);
      } else if (opened.empty()) {
        warnings_.push_back(fmt::format(
            "{} admits no further process, so ranks that would share it go without", device.name));
      }
    }
    for (Accelerator& device : opened) add_with_budget(device);
  }

  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  [[nodiscard]] std::string name_on_node(const Accelerator& device) const {
    return fmt::format("<{} {}>", placement_.host, device.location);
  }

  [[nodiscard]] std::string names_of(const std::vector<Accelerator>& devices) const {
    std::string names;
    for (const Accelerator& device : devices) names += name_on_node(device);
    return names;
  }

  [[nodiscard]] std::int64_t holders_of(const Accelerator& device) const {
    const std::string name = name_on_node(device);
    return std::ranges::count_if(holdings_, [&](const auto& held) { return held.find(name) != held.npos; });
  }

  static std::vector<Accelerator> share_of(const std::vector<Accelerator>& devices, Claim among) {
    if (devices.empty()) return {};
    const IndexRange mine = share_out(static_cast<int>(devices.size()), among.position, among.claimants);
    return {devices.begin() + mine.begin, devices.begin() + mine.end};
  }

  /// 0 if it is not worth using.
  std::int64_t room_on(Accelerator& device, std::int64_t sharers) const {
    const std::int64_t room = options_.rehearses ? device.memory : open_device(device);
    return room < device.memory && room < least_device_room * sharers ? 0 : room;
  }

  [[nodiscard]] std::vector<Accelerator> open(std::vector<Accelerator> devices) const {
    std::vector<Accelerator> opened;
    for (Accelerator& device : devices) {
      if (room_on(device, 1) > 0) opened.push_back(device);
    }
    return opened;
  }

  /// Only now has every sharer's context taken its part of the memory.
  void add_with_budget(Accelerator& device) {
    const std::int64_t sharers = holders_of(device) * lone_sharers_;
    const std::int64_t room = room_on(device, sharers);
    if (room == 0) return warn_of_others(device);
    placement_.limits_device_memory |= sharers > 1 || options_.device_memory || room < device.memory;
    const std::int64_t usable = room / 10 * 9;
    device.memory = std::min(usable, options_.device_memory.value_or(usable / sharers));
    placement_.accelerators.push_back(device);
  }

  void warn_of_others(const Accelerator& device) {
    warnings_.push_back(
        fmt::format("{} device {} ({}) on {} is left out: other programs have taken it or its memory",
                    name_of(device.kind), device.index, device.name, placement_.host));
  }

  const RuntimeOptions& options_;
  Ranks& ranks_;
  Placement& placement_;
  /// By rank, the names of the devices that it has opened.
  std::vector<std::string> holdings_;
  /// The most lone runs that have one device.
  std::int64_t lone_sharers_ = 1;
  std::vector<std::string> warnings_;
};

}  // namespace

void take_accelerators(const std::vector<Accelerator>& visible, const RuntimeOptions& options, Ranks& ranks,
                       Placement& placement) {
  if (!ranks.any(!visible.empty())) return;
  DeviceShares shares(options, ranks, placement);
  for (const DeviceKind kind : {DeviceKind::cuda, DeviceKind::opencl}) {
    std::vector<Accelerator> alike;
    std::ranges::copy_if(visible, std::back_inserter(alike),
                         [&](const auto& device) { return device.kind == kind; });
    shares.take(std::move(alike));
  }
  const bool may_use_cores =
      options.devices.empty() || std::ranges::count(options.devices, DeviceKind::cpu) > 0;
  if (!ranks.any(may_use_cores || !placement.accelerators.empty())) {
    throw InputError(fmt::format("no {} device can be used: other programs have taken each, or its memory",
                                 name_of(options.devices.front())));
  }
  warn_together(ranks, shares.warnings());
}

}  // namespace triga::detail
