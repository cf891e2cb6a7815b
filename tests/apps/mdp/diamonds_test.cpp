#include "apps/mdp/iteration/diamonds.hpp"

#include <gtest/gtest.h>

#include <array>
#include <random>

namespace triga::mdp {
namespace {

/// Follows which sweep's value each entry of the two vectors holds, and which task has touched it.
class Ledger {
 public:
  Ledger(std::int64_t states, std::int64_t reach) : states_(states), reach_(reach) {
    vectors_[0].resize(states, {.sweeps = 0});
    vectors_[1].resize(states);
  }

  void start_round() {
    for (auto& vector : vectors_) {
      for (Entry& entry : vector) entry.reader = entry.writer = nobody;
    }
  }

  void sweep(std::int64_t task, std::int64_t sweep, IndexRange range) {
    for (std::int64_t state = std::max<std::int64_t>(range.begin - reach_, 0);
         state < std::min(range.end + reach_, states_); ++state) {
      Entry& entry = vectors_.at(sweep % 2)[state];
      faults += entry.sweeps != sweep || (entry.writer != nobody && entry.writer != task) ? 1 : 0;
      entry.reader = entry.reader == nobody || entry.reader == task ? task : several;
    }
    for (std::int64_t state = range.begin; state < range.end; ++state) {
      Entry& entry = vectors_.at(1 - sweep % 2).at(state);
      for (const std::int64_t user : {entry.reader, entry.writer})
        faults += user != nobody && user != task ? 1 : 0;
      faults += entry.sweeps != sweep - 1 ? 1 : 0;
      entry.sweeps = sweep + 1;
      entry.writer = task;
    }
    computed += range.size();
  }

  std::int64_t faults = 0;
  std::int64_t computed = 0;

 private:
  static constexpr std::int64_t nobody = -1;
  static constexpr std::int64_t several = -2;
  struct Entry {
    std::int64_t sweeps = -1;
    std::int64_t reader = nobody;
    std::int64_t writer = nobody;
  };

  std::int64_t states_;
  std::int64_t reach_;
  std::array<std::vector<Entry>, 2> vectors_;
};

TEST(Diamonds, ComputeEachValueOnceFromTheSweepBeforeAndKeepTheTasksOfARoundApart) {
  std::mt19937 random(17);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the cases must repeat
  const auto up_to = [&](std::int64_t most) { return 1 + static_cast<std::int64_t>(random() % most); };
  int deep_cases = 0;
  for (int trial = 0; trial < 600; ++trial) {
    const std::int64_t grain = up_to(4);
    const std::int64_t reach = grain * up_to(3);
    const std::int64_t narrowest = up_to(60);
    std::vector<std::int64_t> cuts{0};
    for (std::int64_t left = up_to(5); left > 0; --left)
      cuts.push_back(cuts.back() + grain * (narrowest + up_to(20)));
    cuts.back() -= up_to(grain) - 1;
    const Diamonds diamonds(cuts, reach, grain);
    deep_cases += diamonds.bands() > 1 && diamonds.depth() > 2 ? 1 : 0;

    const std::int64_t sweeps = up_to(40);
    Ledger ledger(cuts.back(), reach);
    std::int64_t area = 0;
    for (std::int64_t round = 0; round < diamonds.rounds(sweeps); ++round) {
      ledger.start_round();
      for (std::int64_t band = 0; band < diamonds.bands(); ++band) {
        area += diamonds.area(sweeps, round, band);
        diamonds.walk(sweeps, round, band, up_to(30), [&](std::int64_t sweep, IndexRange states) {
          EXPECT_EQ(states.begin % grain, 0);
          ledger.sweep(band, sweep, states);
        });
      }
    }
    ASSERT_EQ(ledger.faults, 0) << "trial " << trial;
    ASSERT_EQ(ledger.computed, sweeps * cuts.back()) << "trial " << trial;
    ASSERT_EQ(area, sweeps * divide_up(cuts.back(), grain) * grain) << "trial " << trial;
  }
  EXPECT_GT(deep_cases, 200);
}

}  // namespace
}  // namespace triga::mdp
