#include <fmt/core.h>

#include <random>

#include "tests/apps/mdp/readers/reader_test.hpp"

namespace triga::mdp {
namespace {

using test::npy;
using testing::ElementsAre;
using testing::HasSubstr;

/// A random model in eighths and whole numbers, so that every format holds it exactly.
class EveryFormat : public ReaderTest {
 protected:
  void generate(int states, int actions) {
    states_ = states;
    actions_ = actions;
    rows_.clear();
    std::mt19937 random(states);
    for (int index = 0; index < states * actions; ++index) {
      Row& row = rows_.emplace_back(Row{index / actions, {}, static_cast<double>(random() % 19) - 9});
      for (int eighth = 0; eighth < 8; ++eighth) row.successors[static_cast<int>(random() % states)] += 0.125;
    }
  }

  [[nodiscard]] std::vector<ReadOptions> write_text_formats() const {
    std::string transitions;
    std::string rewards;
    std::string drn = fmt::format("@type: MDP\n@reward_models\nr\n@nr_states\n{}\n@model\n", states_);
    std::string cassandra = fmt::format("states: {}\nactions: {}\n", states_, actions_);
    for (std::size_t index = 0; index < rows_.size(); ++index) {
      const Row& row = rows_[index];
      const std::size_t action = index % actions_;
      if (action == 0) drn += fmt::format("state {}\n", row.state);
      drn += fmt::format("action a{} [{}]\n", index % 7, row.reward);
      cassandra += fmt::format("R: {} : {} : * {}\n", action, row.state, row.reward);
      for (const auto& [successor, probability] : row.successors) {
        transitions += fmt::format("{} {} {} {} a{}\n", row.state, action, successor, probability, index % 7);
        rewards += fmt::format("{} {} {} {}\n", row.state, action, successor, row.reward);
        drn += fmt::format("{} : {}\n", successor, probability);
        cassandra += fmt::format("T: {} : {} : {} {}\n", action, row.state, successor, probability);
      }
    }
    const std::string counts =
        fmt::format("{} {} {}\n", states_, rows_.size(), std::ranges::count(transitions, '\n'));
    write("prism.trew", counts + rewards);
    write("storm.trans.rew.xz", test::xz(rewards));
    return {{write("prism.tra", counts + transitions)},
            {write("storm.TRA.gz", test::gzip("mdp\n" + transitions))},
            {write("drn-without-extension", drn)},
            {write("cassandra.txt", cassandra)}};
  }

  [[nodiscard]] std::vector<ReadOptions> write_sparse_formats() const {
    std::vector<std::map<std::int32_t, double>> transitions;
    std::vector<std::map<std::int32_t, double>> costs(states_);
    std::vector<std::int64_t> offsets{0};
    std::vector<std::int64_t> indices;
    std::vector<double> data;
    std::vector<double> rewards;
    for (const Row& row : rows_) {
      costs[row.state][static_cast<int>(rewards.size() % actions_)] = row.reward;
      rewards.push_back(row.reward);
      transitions.push_back(row.successors);
      for (const auto& [successor, probability] : row.successors) {
        indices.push_back(successor);
        data.push_back(probability);
      }
      offsets.push_back(std::ssize(data));
    }
    const Arrays arrays{{"indptr", test::npy_indices(offsets)},
                        {"indices", test::npy_indices(indices)},
                        {"data", npy(fmt::format("({},)", data.size()), data)},
                        {"R", npy(fmt::format("({}, {})", states_, actions_), rewards)}};
    write("g.bin", petsc_matrix(actions_, costs));
    return {{write_npz("stored.npz", arrays)},
            {write_npz("deflated.npz", arrays, true)},
            {write("P.bin", petsc_matrix(states_, transitions)), "g.bin"},
            {write("wide.bin.gz", test::gzip(petsc_matrix(states_, transitions, true))), "g.bin"}};
  }

  [[nodiscard]] std::string dense_array(bool holds_rewards, bool fortran_order) const {
    std::vector<double> values(rows_.size() * states_);
    for (std::size_t index = 0; index < rows_.size(); ++index) {
      const std::int64_t action = static_cast<std::int64_t>(index) % actions_;
      const Row& row = rows_[index];
      for (const auto& [successor, probability] : row.successors) {
        values[fortran_order ? (successor * states_ + row.state) * actions_ + action
                             : (action * states_ + row.state) * states_ + successor] =
            holds_rewards ? row.reward : probability;
      }
    }
    return npy(fmt::format("({0}, {1}, {1})", actions_, states_), values, fortran_order);
  }

  [[nodiscard]] std::vector<ReadOptions> write_dense_formats() const {
    const std::array probabilities{dense_array(false, false), dense_array(false, true)};
    const std::array rewards{dense_array(true, false), dense_array(true, true)};
    std::vector<ReadOptions> files(4);
    for (std::size_t layouts = 0; layouts < files.size(); ++layouts) {
      files[layouts].path =
          write_npz(fmt::format("dense{}.npz", layouts),
                    {{"P", probabilities[layouts / 2]}, {"R", rewards[layouts % 2]}}, layouts >= 2);
    }
    return files;
  }

  void expect_shares_join(const std::vector<ReadOptions>& files,
                          std::initializer_list<int> rank_counts) const {
    for (const ReadOptions& options : files) {
      for (const int ranks : rank_counts) {
        Rows joined;
        std::vector<std::string> action_names;
        for (int rank = 0; rank < ranks; ++rank) {
          const Recording share = record(options, rank, ranks);
          joined.insert(joined.end(), share.rows.begin(), share.rows.end());
          if (rank == 0) action_names = share.info.action_names;
          EXPECT_EQ(share.info.action_names, action_names) << options.path;
        }
        EXPECT_EQ(joined, rows_) << options.path << " on " << ranks << " ranks";
      }
    }
  }

 private:
  int states_ = 0;
  int actions_ = 0;
  Rows rows_;
};

TEST_F(EveryFormat, AModelReadsBackEqualAndItsSharesJoinToTheWhole) {
  for (const auto& [states, actions] : {std::pair{1, 1}, {2, 3}, {3, 3}, {190, 2}}) {
    generate(states, actions);
    expect_shares_join(write_text_formats(), {1, 4});
    expect_shares_join(write_sparse_formats(), {1, 4});
    expect_shares_join(write_dense_formats(), {1, 4});
  }
}

TEST_F(EveryFormat, SparseRowsMayStraddleTheReadersBuffers) {
  generate(9000, 4);
  const std::vector<ReadOptions> files = write_sparse_formats();
  expect_shares_join({files[0]}, {1});
  expect_shares_join({files[2]}, {2});
}

TEST_F(EveryFormat, ADamagedFileIsReadOrRefusedAsBadInput) {
  generate(4, 2);
  std::mt19937 random(1);
  for (const auto& files : {write_text_formats(), write_sparse_formats(), write_dense_formats()}) {
    for (const ReadOptions& options : files) {
      const std::string name = options.path.filename();
      const std::string intact = content(name);
      int refused = 0;
      for (int trial = 0; trial < 60; ++trial) {
        std::string damaged = intact;
        const std::size_t place = random() % intact.size();
        damaged[place] = static_cast<char>(random());
        write(name, trial % 3 == 0 ? intact.substr(0, place) : damaged);
        if (error_of(name, options) != "no error") ++refused;
      }
      EXPECT_GT(refused, 30) << name;
    }
  }
}

TEST_F(EveryFormat, WhatIsNoModelIsNamed) {
  EXPECT_THAT(error_of("absent.tra"), HasSubstr("absent.tra: cannot open"));
  EXPECT_THAT(error_of(""), HasSubstr("is a directory"));
  expect_errors("model", {{"", "the file is empty"},
                          {"# only this\n\n", "the file is empty"},
                          {std::string("\x7f\x45LF\2\1\0", 7), "binary data"},
                          {"hello \x1b[2J", "no known model format starts with 'hello ?[2J'"},
                          {npy("(1,)", {1}), "numpy.savez"},
                          {"{\"jani-version\": 1}", "JANI"},
                          {"from,action,to,probability\n", "a CSV table"},
                          {std::string(257, 'x') + std::string("ustar\0", 6), "UMB"}});
  expect_errors("m.pexp", {{"1 1 1\n0 0 0 1\n", ".pexp"}});
  expect_errors("m.srew", {{"1 1\n0 1\n", "name the .tra file"}});
}

class PublicModels : public testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(TRIGA_DATA_DIR "/mdp"))
      GTEST_SKIP() << "no models in " TRIGA_DATA_DIR "/mdp";
  }

  static Recording read(const std::string& name, ReadOptions options = {}) {
    options.path = TRIGA_DATA_DIR "/mdp/" + name;
    return record(options);
  }
};

TEST_F(PublicModels, PrismsRobotEarnsEachRewardOncePerStep) {
  const Recording robot = read("robot.tra", {.reward = "move", .label = "goal2"});
  EXPECT_EQ(robot.rows.size(), 10);
  EXPECT_DOUBLE_EQ(robot.rows[0].reward, 1);
  EXPECT_EQ(robot.names[0], "south");
  EXPECT_THAT(robot.info.labelled, ElementsAre(2, 3));
}

TEST_F(PublicModels, StormsDiceAgreeInBothFormats) {
  const Recording lines = read("two_dice.tra", {.label = "done"});
  const Recording drn = read("two_dice.drn", {.label = "done"});
  EXPECT_EQ(lines.shape.states, 169);
  EXPECT_EQ(lines.rows.size(), drn.rows.size());
  EXPECT_EQ(lines.info.labelled.size(), 36);
  EXPECT_EQ(drn.info.labelled.size(), 36);
}

TEST_F(PublicModels, CassandraFilesBringTheirDiscountAndRewards) {
  EXPECT_EQ(read("test12.mdp").info.discount, 0.9);
  EXPECT_EQ(read("corner.MDP").rows[7], (Row{1, {{0, 0.8}, {1, 0.2}}, -0.8}));
  EXPECT_EQ(read("observed_reward.POMDP").rows[0].reward, -1);
}

TEST_F(PublicModels, BinaryFilesFromNumPyAndMadupiteAreRead) {
  EXPECT_EQ(read("forest3.npz").rows[4], (Row{2, {{0, 0.1}, {2, 0.9}}, 4}));
  const Recording ring = read("ring50_P.bin", {.reward = "ring50_g.bin"});
  EXPECT_EQ(ring.rows.size(), 150);
  EXPECT_EQ(ring.rows[1], (Row{0, {{0, 0.1}, {49, 0.9}}}));
}

}  // namespace
}  // namespace triga::mdp
