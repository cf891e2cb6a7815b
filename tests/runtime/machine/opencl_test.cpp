#include <CL/cl.h>
#include <gtest/gtest.h>

#include <chrono>
#include <future>
#include <thread>

#include "runtime/launcher.hpp"
#include "runtime/support/environment.hpp"
#include "tests/runtime/test_tasks.hpp"

namespace triga {
namespace {

TEST(OpenCl, AKernelThatDoesNotCompileIsAnErrorWithTheCompilersWords) {
  static const std::array<std::string_view, 1> parameters{"__global double*"};
  static const Codelet broken{
      .name = "broken",
      .opencl_body = {"void body(int i, __global double* y) { y[i] = absent; }", "body", parameters}};
  Runtime runtime({.devices = {DeviceKind::opencl}});
  const Doubles y = runtime.allocate<double>(1);
  runtime.submit(Kernel<TRIGA_WRITE(double)>{&broken}, write(y));
  const std::string message = message_of([&] { runtime.wait(); });
  EXPECT_NE(message.find("cannot compile the kernel broken"), std::string::npos) << message;
  EXPECT_NE(message.find("absent"), std::string::npos) << message;
}

TEST(OpenCl, ABufferAboveTheDevicesLargestIsAnErrorRatherThanAnAbort) {
  static const Codelet greedy{.name = "greedy", .opencl = [](const Launch&, const DeviceContext& device) {
                                device.launcher->scratch(std::size_t{1} << 50);
                              }};
  Runtime runtime({.devices = {DeviceKind::opencl}});
  runtime.submit(Kernel<TRIGA_WRITE(double)>{&greedy}, write(runtime.allocate<double>(1)));
  const std::string message = message_of([&] { runtime.wait(); });
  EXPECT_NE(message.find("has no room for"), std::string::npos) << message;
}

/// Holds an OpenCL queue up, as a long kernel would.
struct Gate {
  cl_event event = nullptr;
  std::promise<void> closed;
  std::promise<void> next_task_started;

  static Gate& of(const Launch& launch) { return *launch.arguments[1].as<Gate*>(); }
  std::uint64_t address() { return reinterpret_cast<std::uintptr_t>(this); }
};

using GateKernel = Kernel<TRIGA_UPDATE(double), std::uint64_t>;

void add_one_behind_gate(const Launch& launch, const DeviceContext& device) {
  Gate& gate = Gate::of(launch);
  auto* queue = static_cast<cl_command_queue>(device.queue);
  cl_context context = nullptr;
  clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), static_cast<void*>(&context), nullptr);
  gate.event = clCreateUserEvent(context, nullptr);
  clEnqueueBarrierWithWaitList(queue, 1, &gate.event, nullptr);
  device.launcher->start(dense::vector_shift, 1, launch.arguments[0], 1.0);
  gate.closed.set_value();
}

void add_one_and_tell(const Launch& launch, const DeviceContext& device) {
  device.launcher->start(dense::vector_shift, 1, launch.arguments[0], 1.0);
  Gate::of(launch).next_task_started.set_value();
}

TEST(OpenCl, AWorkerFetchesAndStartsTheNextTaskWhileKernelsRun) {
  static const Codelet slow{.name = "slow", .opencl = add_one_behind_gate};
  static const Codelet next{.name = "next", .opencl = add_one_and_tell};
  // PoCL's usual device runs each kernel on the thread that starts it.
  detail::Environment environment;
  environment.impose("POCL_DEVICES", "pthread");
  Runtime runtime({.devices = {DeviceKind::opencl}});
  const std::string name = runtime.statistics().at(0).workers.at(0).name;
  if (name.starts_with("basic") || name.starts_with("cpu-minimal"))
    GTEST_SKIP() << "an earlier test has loaded PoCL";
  const Doubles x = runtime.upload<double>(std::array{10.0});
  const Doubles y = runtime.upload<double>(std::array{20.0});
  Gate gate;
  runtime.submit(GateKernel{&slow}, update(x), gate.address());
  gate.closed.get_future().wait();
  runtime.submit(GateKernel{&next}, update(y), gate.address());
  EXPECT_EQ(gate.next_task_started.get_future().wait_for(std::chrono::seconds(30)),
            std::future_status::ready);

  // A result that was read now would be stale.
  const std::jthread opener([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    clSetUserEventStatus(gate.event, CL_COMPLETE);
    clReleaseEvent(gate.event);
  });
  EXPECT_EQ(first_of(x), 11);
  EXPECT_EQ(first_of(y), 21);
  const WorkerStatistics worker = runtime.statistics().at(0).workers.at(0);
  EXPECT_EQ(worker.tasks, 2);
  EXPECT_GT(worker.busy_seconds, 0);
}

}  // namespace
}  // namespace triga
