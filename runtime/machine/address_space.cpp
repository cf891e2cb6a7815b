#include "runtime/machine/address_space.hpp"

#include <fmt/core.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <tuple>

#include "runtime/error.hpp"
#include "runtime/options.hpp"
#include "runtime/support/numbers.hpp"
#include "runtime/support/plural.hpp"

namespace triga {
namespace {

constexpr std::int64_t arena_bytes = 64 * mebibyte;
/// StarPU's tables and the graph of tasks.
constexpr std::int64_t runtime_bytes = 40 * mebibyte;
/// For messages, checkpoints and disk transfers.
constexpr int other_threads = 3;

std::int64_t stack_bytes() {
  pthread_attr_t attributes;
  std::size_t bytes = 0;
  pthread_attr_init(&attributes);
  pthread_attr_getstacksize(&attributes, &bytes);
  pthread_attr_destroy(&attributes);
  return static_cast<std::int64_t>(bytes);
}

int count_within(std::int64_t bytes, std::int64_t each, int most = 1 << 20) {
  return static_cast<int>(std::clamp<std::int64_t>(bytes / each, 1, std::max(1, most)));
}

}  // namespace

std::optional<AddressSpace> AddressSpace::measure() {
  std::optional<AddressSpace> tightest;
  for (const auto& [resource, flag, column] : {std::tuple{RLIMIT_AS, 'v', 0}, {RLIMIT_DATA, 'd', 5}}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur >= rlim_t{1} << 62) continue;
    std::ifstream pages("/proc/self/statm");
    std::int64_t used = 0;
    for (int index = 0; index <= column; ++index) pages >> used;
    const auto most = static_cast<std::int64_t>(limit.rlim_cur);
    const std::int64_t left = std::max<std::int64_t>(0, most - used * sysconf(_SC_PAGESIZE));
    if (!tightest || left < tightest->left)
      tightest = {left, fmt::format("ulimit -{} {}", flag, most / 1024)};
  }
  return tightest;
}

int AddressSpace::most_workers() const {
  return count_within(left / 4, stack_bytes());
}

int AddressSpace::blas_callers(int workers) const {
  return count_within(left / 3, blas_buffer_bytes, workers);
}

int AddressSpace::malloc_arenas() const {
  return count_within(left / 16, arena_bytes);
}

std::int64_t AddressSpace::budget(int workers) const {
  constexpr std::int64_t least_budget = 4 * mebibyte;
  require(workers * stack_bytes() + runtime_bytes / 2,
          fmt::format("starting {}", counted(workers, "worker")));
  const int threads = workers + other_threads;
  const std::int64_t room =
      left - runtime_bytes - threads * stack_bytes() - std::min(threads, malloc_arenas() - 1) * arena_bytes;
  const std::int64_t blas = blas_library_bytes + blas_callers(workers) * blas_buffer_bytes;
  // Where OpenBLAS would take nearly all, the solvers that do without it can still run.
  return std::max(least_budget, std::max(room - blas, room / 4) / 10 * 7);
}

void AddressSpace::require(std::int64_t bytes, const std::string& what) const {
  if (bytes <= left) return;
  throw Error(fmt::format("{} needs {} of memory, and `{}` leaves {}; raise that limit", what,
                          format_bytes(bytes), limit, format_bytes(left)));
}

}  // namespace triga
