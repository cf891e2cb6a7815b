#include "runtime/engine/starpu/opencl_run.hpp"

#include <fmt/core.h>
#include <starpu.h>

#include <algorithm>

#include "runtime/engine/starpu/worker_launcher.hpp"
#include "runtime/error.hpp"

namespace triga::detail {
namespace {

cl_command_queue timed_queue_of(Worker& worker) {
  if (worker.queue) return worker.queue.get();
  cl_context context = nullptr;
  cl_device_id device = nullptr;
  starpu_opencl_get_context(worker.device, &context);
  starpu_opencl_get_device(worker.device, &device);
  worker.queue = make_queue(context, device, CL_QUEUE_PROFILING_ENABLE);
  if (!worker.queue) throw Error("OpenCL could not make a queue");
  return worker.queue.get();
}

std::shared_ptr<_cl_event> mark(cl_command_queue queue) {
  cl_event event = nullptr;
  check_opencl(clEnqueueMarkerWithWaitList(queue, 0, nullptr, &event), "record an event");
  return {event, clReleaseEvent};
}

/// StarPU would wait for ever for an event that has failed.
void CL_CALLBACK end_job_on_failure(cl_event /*event*/, cl_int status, void* argument) {
  if (status >= 0) return;
  Ranks& ranks = *static_cast<Ranks*>(argument);
  ranks.record_failure(
      std::make_exception_ptr(Error(fmt::format("an OpenCL kernel failed (error {})", status))));
  ranks.abort();
}

/// StarPU takes a task to have ended once its own queue has.
void hold_starpu_until(cl_event end, const Worker& worker, Ranks& ranks) {
  cl_int status = CL_COMPLETE;
  check_opencl(clGetEventInfo(end, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr),
               "finish a kernel");
  if (status <= CL_COMPLETE) return check_opencl(status, "finish a kernel");
  check_opencl(clSetEventCallback(end, CL_COMPLETE, end_job_on_failure, &ranks), "watch a kernel");
  cl_command_queue queue = nullptr;
  starpu_opencl_get_queue(worker.device, &queue);
  check_opencl(clEnqueueBarrierWithWaitList(queue, 1, &end, nullptr), "order two queues");
}

}  // namespace

OpenClRun::OpenClRun(Worker& worker, DeviceMemory& memory, const Codelet& codelet, const Launch& launch,
                     const CacheDirectory& cache, Ranks& ranks) {
  cl_command_queue queue = timed_queue_of(worker);
  WorkerLauncher launcher(worker, &memory, launch, cache, queue);
  try {
    start_ = mark(queue);
    launcher.start(codelet, launch);
    end_ = mark(queue);
    check_opencl(clFlush(queue), "start a kernel");
    hold_starpu_until(end_.get(), worker, ranks);
  } catch (...) {
    // Kernels that have started still use the task's buffers.
    clFinish(queue);
    throw;
  }
  compile_seconds_ = launcher.compile_seconds();
}

double OpenClRun::seconds() const {
  const auto read = [](const std::shared_ptr<_cl_event>& event, cl_ulong& nanoseconds) {
    return clGetEventProfilingInfo(event.get(), CL_PROFILING_COMMAND_END, sizeof nanoseconds, &nanoseconds,
                                   nullptr) == CL_SUCCESS;
  };
  cl_ulong start = 0;
  cl_ulong end = 0;
  if (!read(start_, start) || !read(end_, end) || end < start) return 0;
  return std::max(0.0, 1e-9 * static_cast<double>(end - start) - compile_seconds_);
}

}  // namespace triga::detail
