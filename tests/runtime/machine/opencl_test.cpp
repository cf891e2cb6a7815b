#include <gtest/gtest.h>

#include "runtime/launcher.hpp"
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

}  // namespace
}  // namespace triga
