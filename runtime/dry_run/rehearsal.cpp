#include "runtime/rehearsal.hpp"

#include <thread>

#include "runtime/comm/local_communicator.hpp"
#include "runtime/dry_run/dry_run_backend.hpp"
#include "runtime/engine/engine.hpp"
#include "runtime/error.hpp"

namespace triga {
namespace {

detail::DryRunBackend& dry_run_of(const Runtime& runtime) {
  if (!is_rehearsal(runtime)) throw Error("this runtime is not making a dry run");
  return dynamic_cast<detail::DryRunBackend&>(runtime.engine()->backend());
}

void end_lap(Runtime& runtime, double weight) {
  runtime.wait();
  dry_run_of(runtime).end_lap(weight);
}

}  // namespace

bool is_rehearsal(const Runtime& runtime) {
  return runtime.engine()->options().rehearses;
}

void rehearse_rounds(Runtime& runtime, std::int64_t count, std::int64_t warm_up, std::int64_t sample,
                     const std::function<void(std::int64_t)>& submit) {
  if (count <= warm_up + 3 * sample) return submit(count);
  const double further_samples = static_cast<double>(count - warm_up - sample) / static_cast<double>(sample);
  submit(warm_up);
  end_lap(runtime, 1);
  submit(sample);
  end_lap(runtime, 1 - further_samples);
  submit(2 * sample);
  end_lap(runtime, further_samples);
}

TaskGraph finish_rehearsal(Runtime& runtime) {
  end_lap(runtime, 1);
  TaskGraph graph = dry_run_of(runtime).graph();
  graph.scheduler = runtime.scheduler();
  return graph;
}

void simulate_ranks(int count, const std::function<void(const std::shared_ptr<Ranks>&)>& work) {
  detail::LocalGroup group(count);
  std::exception_ptr failure;
  {
    std::vector<std::jthread> threads;
    threads.reserve(static_cast<std::size_t>(count));
    for (int rank = 0; rank < count; ++rank) {
      threads.emplace_back([&, rank] {
        const std::scoped_lock turn(group);
        try {
          const auto ranks =
              std::make_shared<Ranks>(std::make_unique<detail::LocalCommunicator>(group, rank));
          ranks->together([&] { work(ranks); });
        } catch (...) {
          failure = std::current_exception();
        }
      });
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace triga
