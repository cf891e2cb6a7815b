#include "runtime/balance/gpus_alone.hpp"

#include "runtime/engine/engine.hpp"
#include "runtime/models/device_subsets.hpp"

namespace triga {

GpusAlone::GpusAlone(Runtime& runtime, const TypicalTask& task, std::int64_t kept_bytes)
    : engine_(*runtime.engine()) {
  constexpr double little = 0.25;
  if (!engine_.uses_affinity()) return;
  const std::vector<double> seconds =
      detail::seconds_per_byte(engine_.models(), *task.codelet, task.items_per_byte);
  double gpu_speed = 0;
  double other_speed = 0;
  double room = 0;
  for (std::size_t index = 0; index < seconds.size(); ++index) {
    const detail::Worker& worker = engine_.workers()[index];
    (worker.is_gpu ? gpu_speed : other_speed) += 1 / seconds[index];
    if (worker.is_gpu) room += static_cast<double>(worker.statistics.memory_budget);
  }
  engine_.spare_cores(other_speed < little * gpu_speed && static_cast<double>(kept_bytes) <= room);
}

GpusAlone::~GpusAlone() {
  engine_.spare_cores(false);
}

}  // namespace triga
