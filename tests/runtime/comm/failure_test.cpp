// Each of these also runs under mpirun.

#include <gtest/gtest.h>

#include "tests/runtime/test_tasks.hpp"

namespace triga {
namespace {

TEST(Failure, AFailedTaskOnOneRankThrowsOnAllAndLeavesNoneWaiting) {
  static const Codelet failing{
      .name = "failing", .cpu = [](const Launch&, const DeviceContext&) { throw InputError("no luck"); }};
  Runtime runtime(on_cpus());
  const Doubles first = runtime.allocate_on<double>(runtime.ranks().count() - 1, 10);
  const Doubles second = runtime.allocate_on<double>(0, 10);
  runtime.submit(Kernel<TRIGA_WRITE(double)>{&failing}, write(first));
  runtime.submit(dense::vector_scale, write(second), 2.0, read(first));
  EXPECT_THROW(runtime.wait(), InputError);
  EXPECT_EQ(message_of([&] { runtime.wait(); }), "no luck");
}

TEST(Failure, ABlockThatThrowsOnOneRankInterruptsTheOthersCollectiveCalls) {
  Runtime runtime(on_cpus());
  Ranks& ranks = runtime.ranks();
  const auto work = [&] {
    if (ranks.rank() == ranks.count() / 2) throw Error("only here");
    ranks.from_each(1.0);
    ADD_FAILURE() << "the collective call returned";
  };
  EXPECT_EQ(message_of([&] { ranks.together(work); }), "only here");
}

}  // namespace
}  // namespace triga
