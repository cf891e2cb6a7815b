#include "tools/emulator/device/machine.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <sstream>

namespace triga::emulator {
namespace {

/// As in CUDA, the list ends at its first entry that is no GPU.
std::vector<Device> visible_devices(int count) {
  std::vector<Device> devices;
  if (const char* visible = std::getenv("CUDA_VISIBLE_DEVICES")) {
    std::istringstream list(visible);
    for (int number = 0; list >> number && number >= 0 && number < count; list.ignore())
      devices.push_back({number});
  } else {
    for (int number = 0; number < count; ++number) devices.push_back({number});
  }
  return devices;
}

/// The lock lasts until the process ends.
bool claim(const std::string& path) {
  const int file = open(path.c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0600);
  if (file < 0) return false;
  if (flock(file, LOCK_EX | LOCK_NB) == 0) return true;
  close(file);
  return false;
}

[[gnu::destructor]] void write_counters() {
  Machine& machine = the_machine();
  machine.counters.pinned_bytes = machine.pinned.most_bytes();
  machine.counters.allocated_bytes = machine.memory.allocations().most_bytes();
  if (!machine.settings.counters_file.empty()) machine.counters.append_to(machine.settings.counters_file);
}

}  // namespace

Machine::Machine() : devices(visible_devices(settings.gpus)), random(settings.seed) {}

bool Machine::is_full(const Device& device) const {
  return settings.full_gpus.find(std::to_string(device.number)) != std::string::npos &&
         counters.launches >= settings.full_after;
}

cudaError_t Machine::make_context(int index) {
  if (!has_fit_driver()) return cudaErrorInsufficientDriver;
  if (!has_device(index)) return devices.empty() ? cudaErrorNoDevice : cudaErrorInvalidDevice;
  Device& device = devices[index];
  if (device.has_context) return sticky_error;
  if (is_full(device)) return cudaErrorMemoryAllocation;
  if (!settings.exclusive_folder.empty() &&
      !claim(fmt::format("{}/gpu{}", settings.exclusive_folder, device.number)))
    return cudaErrorDevicesUnavailable;
  constexpr std::uint64_t context_bytes = 500 << 20;
  device.has_context = true;
  device.used_bytes = std::min(context_bytes, settings.device_bytes / 8);
  return cudaSuccess;
}

cudaError_t Machine::enter(const std::string& call) {
  // A thread that has chosen no device tries them in order.
  HostThread& thread = host_thread();
  while (!thread.has_chosen_device && has_device(thread.device + 1) &&
         make_context(thread.device) == cudaErrorDevicesUnavailable)
    ++thread.device;
  if (const cudaError_t error = make_context(thread.device)) return error;
  const bool must_fail =
      !settings.failing_call.empty() && settings.failing_call == fmt::format("{}:{}", call, ++calls[call]);
  return must_fail ? cudaErrorMemoryAllocation : cudaSuccess;
}

void Machine::fault(const std::string& what) {
  fmt::print(stderr, "emulator: fault: {}\n", what);
  sticky_error = cudaErrorIllegalAddress;
}

Machine& the_machine() {
  // Never destroyed, since the destructors of other libraries still call CUDA.
  static union Holder {
    Holder() : machine() {}
    ~Holder() {}  // NOLINT(modernize-use-equals-default): a union's default one would be deleted.
    Machine machine;
  } holder;
  return holder.machine;
}

HostThread& host_thread() {
  thread_local HostThread thread;
  return thread;
}

cudaError_t noted(cudaError_t error) {
  if (error != cudaSuccess) host_thread().last_error = error;
  return error;
}

cudaError_t misuse(cudaError_t error, const std::string& what) {
  fmt::print(stderr, "emulator: misuse: {}\n", what);
  return noted(error);
}

cudaError_t in_context(const char* call, const std::function<cudaError_t(Machine&)>& body) {
  Machine& machine = the_machine();
  const std::scoped_lock lock(machine.mutex);
  const cudaError_t error = machine.enter(call);
  return noted(error == cudaSuccess ? body(machine) : error);
}

}  // namespace triga::emulator
