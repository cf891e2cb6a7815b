// Runs every codelet on one kind of device, against its CPU result.

#include <cstdio>
#include <exception>

#include "runtime/error.hpp"
#include "runtime/gathered_vector.hpp"
#include "runtime/support/log.hpp"
#include "runtime/vectors/gather_kernels.hpp"
#include "tools/check/checker.hpp"

namespace triga::check {
namespace {

void check_runtime_codelets(Checker& checker) {
  constexpr int size = 1003;
  constexpr int picked = 77;
  const auto values = checker.reals(size);
  checker.compare(detail::gather_pick, picked, values, checker.integers(picked, size), checker.reals(picked));

  Tiling tiling(size, 1, 0, 1);
  tiling.cut_evenly(picked);
  GatheredVector vector(checker.runtime(), std::make_shared<GatherPlan>(checker.runtime(), tiling));
  vector.tiles_to_write().assign(values);
  checker.report("gather_join", std::ranges::equal(HostView(read(vector.gathered())), values));
}

bool check_all(std::vector<std::string_view> arguments) {
  // An emulated device takes minutes over a vendor's kernels.
  const bool with_vendors = std::erase(arguments, "--own-kernels") == 0;
  const bool is_well_formed = arguments.size() == 2 && arguments[0] == "--devices";
  const auto devices = is_well_formed ? parse_devices(arguments[1]) : std::vector<DeviceKind>{};
  if (devices.size() != 1) throw InputError("usage: triga-check --devices cpu|cuda|opencl [--own-kernels]");
  Runtime runtime({.devices = devices});
  if (runtime.ranks().count() > 1) throw InputError("triga-check runs on one rank");
  const auto ranks = runtime.statistics();
  for (const WorkerStatistics& worker : ranks.front().workers) {
    if (worker.kind != DeviceKind::cpu) fmt::print("{:<20} {}\n", "Device:", worker.name);
  }
  Checker checker(runtime);
  check_runtime_codelets(checker);
  check_advect_codelets(checker);
  check_poisson_codelets(checker);
  check_dense_codelets(checker);
  check_hydro_codelets(checker);
  check_front_codelets(checker);
  check_mdp_codelets(checker);
  runtime.wait();
  if (with_vendors) check_gemm_codelets(checker);
  return checker.all_same();
}

}  // namespace
}  // namespace triga::check

int main(int count, char** words) {
  // A run that is cut off keeps the results that it had.
  (void)std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
  try {
    return triga::check::check_all({words + 1, words + count}) ? 0 : 1;
  } catch (const triga::InputError& error) {
    triga::log::write(triga::log::Level::error, error.what());
    return 2;
  } catch (const std::exception& error) {
    triga::log::write(triga::log::Level::error, error.what());
    return 1;
  }
}
