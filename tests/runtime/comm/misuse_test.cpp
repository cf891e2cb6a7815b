// On several ranks each of these ends the job, and CMakeLists.txt checks the message. On one they are sound.

#include <gtest/gtest.h>

#include "tests/runtime/test_tasks.hpp"

namespace triga {
namespace {

/// The last rank adds up a buffer of rank 0, which changes in between.
class Misuse : public testing::Test {
 protected:
  void add(int without_rank = -1) {
    if (takes_part(without_rank)) runtime_.submit(dense::vector_add, update(sum_), 1.0, read(source_));
  }
  void change(int without_rank = -1) {
    if (takes_part(without_rank)) runtime_.submit(dense::vector_shift, update(source_), 10.0);
  }
  double sum() {
    runtime_.wait();
    return runtime_.ranks().from_each(runtime_.ranks().rank() == last() ? first_of(sum_) : 0).back();
  }
  [[nodiscard]] int last() const { return runtime_.ranks().count() - 1; }
  [[nodiscard]] bool takes_part(int without_rank) const {
    return last() == 0 || runtime_.ranks().rank() != without_rank;
  }

 private:
  Runtime runtime_{on_cpus()};
  Doubles source_ = filled(runtime_, runtime_.allocate_on<double>(0, 1), 1);
  Doubles sum_ = filled(runtime_, runtime_.allocate_on<double>(last(), 1), 0);
};

TEST_F(Misuse, TheOwnerLeavesOutATask) {
  add();
  add(0);
  EXPECT_EQ(sum(), 2);
}

TEST_F(Misuse, TheRunnerLeavesOutATask) {
  add(last());
  EXPECT_EQ(sum(), 1);
}

TEST_F(Misuse, TheReaderLeavesOutAWrite) {
  add();
  change(last());
  add();
  EXPECT_EQ(sum(), 12);
}

TEST_F(Misuse, ARankEndsEarly) {
  add();
  EXPECT_EQ(sum(), 1);
  if (takes_part(last())) {
    EXPECT_EQ(sum(), 1);
  }
}

}  // namespace
}  // namespace triga
