#include "apps/sparse/executor.hpp"

#include <algorithm>
#include <numeric>

namespace triga::sparse {

int Executor::count_cores() const {
  if (runtime_ == nullptr) return 1;
  const auto cores = runtime_->ranks().from_each(std::max(1, worker_mix(*runtime_).cores));
  return std::accumulate(cores.begin(), cores.end(), 0);
}

void Executor::run(const Codelet& kind, std::vector<Job> jobs) const {
  if (runtime_ == nullptr) {
    for (const Job& job : jobs) job.work();
    return;
  }
  std::ranges::stable_sort(jobs, std::greater(), &Job::flops);
  submit_and_wait(*runtime_, [&] {
    for (const Job& job : jobs) {
      if (job.rank == rank()) submit_on_core(*runtime_, kind, job.flops, [&job] { job.work(); });
    }
  });
}

}  // namespace triga::sparse
