#include "runtime/engine/starpu/session.hpp"

#include <fmt/format.h>
#include <malloc.h>
#include <starpu.h>
#include <starpu_mpi.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <functional>
#include <set>

#include "runtime/comm/host_program.hpp"
#include "runtime/comm/job.hpp"
#include "runtime/comm/mpi_communicator.hpp"
#include "runtime/engine/resources.hpp"
#include "runtime/engine/starpu/bus_files.hpp"
#include "runtime/engine/starpu/capabilities.hpp"
#include "runtime/error.hpp"
#include "runtime/io/file_lock.hpp"
#include "runtime/kernel/instruction_set.hpp"
#include "runtime/machine/address_space.hpp"
#include "runtime/support/guest_mode.hpp"
#include "runtime/support/numbers.hpp"

namespace triga::detail {
namespace {

namespace fs = std::filesystem;

void limit_memory(const RuntimeOptions& options, const Placement& placement, Environment& environment) {
  const auto limit = [&](const char* name, std::int64_t bytes, bool asked_for) {
    // StarPU takes its limits in whole mebibytes.
    const std::string mebibytes = std::to_string(bytes / mebibyte);
    asked_for ? environment.impose(name, mebibytes) : environment.suggest(name, mebibytes);
  };
  // The scratch disk opens at 90% of the budget, so rounding down must not leave tasks waiting below that.
  const std::int64_t least = divide_up(placement.memory / 20 * 19, mebibyte) * mebibyte;
  if (placement.limits_memory)
    limit("STARPU_LIMIT_CPU_MEM", std::max(placement.memory, least), options.memory.has_value());
  if (placement.limits_device_memory) {
    for (const auto& device : placement.accelerators) {
      const char* kind = device.kind == DeviceKind::cuda ? "CUDA" : "OPENCL";
      limit(fmt::format("STARPU_LIMIT_{}_{}_MEM", kind, device.index).c_str(), device.memory,
            options.device_memory.has_value());
    }
  }
  // When memory is short, prefetched tiles evict the ones about to be used, and dmdas can livelock.
  if (placement.accelerators.empty() || options.memory || options.device_memory) {
    environment.suggest("STARPU_PREFETCH", "0");
  }
  // With CUDA, the suballocator takes device memory 32 MiB at a time and keeps up to 128 MiB unused.
  // A small budget would then have no room for a task, which would wait for ever.
  if (std::ranges::any_of(placement.accelerators,
                          [](const auto& device) { return device.memory < 2048 * mebibyte; }))
    environment.suggest("STARPU_SUBALLOCATOR", "0");
#ifdef __GLIBC__
  // Left to adapt, the threshold grows until freed tiles stay resident.
  if (!variable("MALLOC_MMAP_THRESHOLD_") && (options.memory || !is_guest()))
    mallopt(M_MMAP_THRESHOLD, 256 * 1024);  // NOLINT(concurrency-mt-unsafe)
  if (placement.address_space)
    mallopt(M_ARENA_MAX, placement.address_space->malloc_arenas());  // NOLINT(concurrency-mt-unsafe)
#endif
}

/// These two make StarPU wait for all of `MPI_COMM_WORLD`.
void keep_to_communicator(const Ranks& ranks, Environment& environment) {
  int world = ranks.count();
  if (ranks.count() > 1) MPI_Comm_size(MPI_COMM_WORLD, &world);
  if (world == ranks.count()) return;
  environment.impose("STARPU_FXT_TRACE", "0");
  environment.impose("STARPU_DISPLAY_BINDINGS", "0");
}

/// OpenBLAS reads these when a worker loads it.
void prepare_blas(Environment& environment) {
  environment.suggest("OPENBLAS_NUM_THREADS", "1");
#ifdef __x86_64__
  // On a processor newer than itself, it would fall back to kernels that are several times slower.
  if (instruction_set() == InstructionSet::baseline) return;
  const char* with_avx2 = __builtin_cpu_is("amd") ? "Zen" : "Haswell";
  environment.suggest("OPENBLAS_CORETYPE",
                      instruction_set() == InstructionSet::avx512 ? "SkylakeX" : with_avx2);
#endif
}

starpu_conf configure(const RuntimeOptions& options, const Placement& placement,
                      const std::string& scheduler) {
  starpu_conf conf{};
  starpu_conf_init(&conf);
  conf.precedence_over_environment_variables = 1;
  conf.catch_signals = 0;
  conf.sched_policy_name = scheduler.c_str();
  // Here ncpus is -1 unless the user has set STARPU_NCPU.
  if (conf.ncpus < 0 || options.cpus || placement.cpu_workers == 0) conf.ncpus = placement.cpu_workers;
  const int cuda_allowed = conf.ncuda;
  const int opencl_allowed = conf.nopencl;
  conf.ncuda = conf.nopencl = 0;
  conf.use_explicit_workers_cuda_gpuid = conf.use_explicit_workers_opencl_gpuid = 1;
  for (const auto& device : placement.accelerators) {
    const auto index = static_cast<unsigned>(device.index);
    if (device.kind == DeviceKind::cuda && conf.ncuda != cuda_allowed)
      conf.workers_cuda_gpuid[conf.ncuda++] = index;
    if (device.kind == DeviceKind::opencl && conf.nopencl != opencl_allowed) {
      conf.workers_opencl_gpuid[conf.nopencl++] = index;
    }
  }
  return conf;
}

/// Names the content of the bus measurements.
std::string seal_of(const fs::path& folder) {
  std::error_code absent;
  std::set<fs::path> files;
  for (const auto& entry : fs::directory_iterator(folder / "bus", absent)) files.insert(entry.path());
  std::string content;
  for (const auto& file : files) content += read_file(file).value_or("");
  return fingerprint(content);
}

/// StarPU measures the bus again whenever the set of devices changes, and aborts on a file that is damaged or
/// that another job is still writing. So each set has a folder, which is locked and sealed.
int start_starpu(starpu_conf& conf, const fs::path& folder, Environment& environment,
                 const std::function<void(const fs::path&)>& measure_bus) {
  constexpr double patience_seconds = 10;
  if (read_file(folder / "seal") == seal_of(folder)) return starpu_init(&conf);
  const auto lock = io::open_locked(folder / "lock", patience_seconds, folder);
  if (!lock) {
    // Its holder may be suspended. StarPU reads these files only while it starts.
    const TemporaryFolder own(fs::temp_directory_path());
    environment.impose("STARPU_PERF_MODEL_DIR", own.path());
    measure_bus(own.path() / "bus");
    return starpu_init(&conf);
  }
  std::error_code ignored;
  if (read_file(folder / "seal") != seal_of(folder)) {
    fs::remove_all(folder / "bus", ignored);
    measure_bus(folder / "bus");
  }
  const int status = starpu_init(&conf);
  if (status == 0) replace_file(folder / "seal", seal_of(folder));
  return status;
}

/// `MPI_Finalize` begins by deleting the attributes of `MPI_COMM_SELF`, while MPI still works.
int draining_key() {
  static const int key = [] {
    const auto drain = [](MPI_Comm /*self*/, int /*key*/, void* tasks, void* /*state*/) {
      starpu_mpi_wait_for_all(*static_cast<MPI_Comm*>(tasks));
      return MPI_SUCCESS;
    };
    int made = MPI_KEYVAL_INVALID;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, drain, &made, nullptr);
    return made;
  }();
  return key;
}

/// Until `forget_at_finalize`, `MPI_Finalize` first waits for the tasks, and for their messages on `tasks`.
void drain_at_finalize(const MPI_Comm& tasks) {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast)
  MPI_Comm_set_attr(MPI_COMM_SELF, draining_key(), const_cast<MPI_Comm*>(&tasks));
}

void forget_at_finalize() {
  MPI_Comm_delete_attr(MPI_COMM_SELF, draining_key());
}

}  // namespace

std::size_t host_alignment(const Placement& placement) {
  constexpr std::size_t cache_line = 64;
  return placement.has(DeviceKind::cuda) ? static_cast<std::size_t>(sysconf(_SC_PAGESIZE)) : cache_line;
}

Session::Session(const RuntimeOptions& options, Node& node, std::string scheduler, Ranks& ranks)
    : ranks_(ranks), topology_(node.topology), scheduler_(std::move(scheduler)) {
  const Placement& placement = node.placement;
  Environment& environment = node.environment;
  std::string hardware = topology_.processor_name() + topology_.describe();
  for (const auto& device : node.visible_accelerators) hardware += device.name;
  const ListedDevices listed = count_listed_devices(
      driver_limits(), placement.has(DeviceKind::cuda) && variable("STARPU_NCUDA") != "0");
  hardware += fmt::format("{} cuda, {} opencl", listed.cuda, listed.opencl);
  for (const auto& device : placement.accelerators)
    hardware += fmt::format(", {} {}", name_of(device.kind), device.index);
  const fs::path folder = node.cache.folder(fs::path("starpu") / fingerprint(hardware));
  environment.suggest("STARPU_PERF_MODEL_DIR", folder);
  environment.suggest("STARPU_HOSTNAME", "node");
  environment.suggest("STARPU_SILENT", "1");
  // Threads are bound by Triga, which knows about the other ranks on the node.
  environment.suggest("STARPU_WORKERS_NOBIND", "1");
  environment.suggest("STARPU_MPI_NOBIND", "1");
  // This only shortens StarPU's benchmark of the scratch disk.
  environment.suggest("STARPU_CALIBRATE_MINIMUM", "1");
  limit_memory(options, placement, environment);
  prepare_blas(environment);
  keep_to_communicator(ranks, environment);

  // The threads that StarPU starts inherit this binding.
  own_binding_ = topology_.thread_binding();
  topology_.bind_thread(placement.slots);
  try {
    ranks.together([&] {
      if (starpu_is_initialized() != 0) throw Error("a process can have only one runtime at a time");
      starpu_conf conf = configure(options, placement, scheduler_);
      conf.will_use_mpi = ranks.count() > 1 ? 1 : 0;
      starpu_malloc_set_align(host_alignment(placement));
      const auto measure_bus = [&](const fs::path& into) {
        write_bus_files(into, topology_, listed, placement.accelerators);
      };
      if (start_starpu(conf, folder, environment, measure_bus) != 0)
        throw Error("StarPU found no worker that it could start");
      running_ = true;
    });
  } catch (...) {
    stop();
    throw;
  }
  if (ranks.count() > 1) {
    starpu_mpi_init_comm(nullptr, nullptr, 0, MpiCommunicator::of(ranks).tasks());
    connected_ = true;
    drain_at_finalize(MpiCommunicator::of(ranks).tasks());
  }
  // The launcher's binding would put this thread on another task's core, or on a single worker's.
  if (ranks.count() > 1 || (announced_job().starter != Job::Starter::none && !is_guest())) return;
  topology_.bind_thread({std::exchange(own_binding_, {})});
}

Session::~Session() {
  stop();
}

void Session::stop() {
  // If the program has ended MPI, StarPU's polling thread is asleep, and would call MPI if it were woken.
  if (std::exchange(connected_, false) && !has_mpi_ended()) {
    forget_at_finalize();
    starpu_mpi_shutdown_comm(MpiCommunicator::of(ranks_).tasks());
  }
  if (std::exchange(running_, false)) starpu_shutdown();
  if (!own_binding_.empty()) topology_.bind_thread({std::exchange(own_binding_, {})});
}

}  // namespace triga::detail

int triga::running_cpu_workers() {
  return starpu_is_initialized() != 0 ? static_cast<int>(starpu_cpu_worker_get_count()) : 0;
}
