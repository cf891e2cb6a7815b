#include <limits>

#include "runtime/support/numbers.hpp"
#include "tests/apps/mdp/readers/reader_test.hpp"

namespace triga::mdp {
namespace {

using test::npy;
using test::npy_indices;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

constexpr double nan = std::numeric_limits<double>::quiet_NaN();

class NpzModel : public ReaderTest {
 protected:
  /// Three states that stay or go to state 0, with `changes` in place of the arrays of the same name.
  void write_model(bool sparse, const Arrays& changes) const {
    std::map<std::string, std::string> arrays(changes.begin(), changes.end());
    arrays.emplace("R", npy("(3, 2)", {1, 2, 3, 4, 5, 6}));
    if (sparse) {
      arrays.emplace("indptr", npy_indices({0, 1, 2, 3, 4, 5, 6}));
      arrays.emplace("indices", npy_indices({0, 0, 1, 0, 2, 0}));
      arrays.emplace("data", npy("(6,)", {1, 1, 1, 1, 1, 1}));
    } else {
      arrays.emplace("P", dense_with_row({0, 1, 0}));
    }
    write_npz("m.npz", Arrays(arrays.begin(), arrays.end()));
  }

  /// `row` is that of state 1, action 0.
  static std::string dense_with_row(const std::vector<double>& row) {
    return npy("(2, 3, 3)", {1, 0, 0, row[0], row[1], row[2], 0, 0, 1, 1, 0, 0, 1, 0, 0, 1, 0, 0});
  }

  [[nodiscard]] std::string error_with(bool sparse, const Arrays& changes,
                                       const ReadOptions& options = {}) const {
    write_model(sparse, changes);
    return error_of("m.npz", options);
  }
};

TEST_F(NpzModel, OnlyADenseModelIsPassedAsDense) {
  write_model(false, {});
  const Recording dense = read("m.npz");
  write_model(true, {});
  const Recording sparse = read("m.npz");
  EXPECT_EQ(dense.shape.dense_actions, 2);
  EXPECT_EQ(sparse.shape.dense_actions, 0);
  EXPECT_EQ(dense.rows, sparse.rows);
  EXPECT_EQ(dense.rows[2], (Row{1, {{1, 1}}, 3}));
}

TEST_F(NpzModel, AForbiddenActionsRowIsIgnoredEvenWithoutRewards) {
  const std::string rewards = npy("(3, 2)", {1, 2, -infinity, 4, 5, 6});
  for (const bool sparse : {false, true}) {
    write_model(sparse, {{"R", rewards},
                         sparse ? std::pair{"data", npy("(6,)", {1, 1, nan, 1, 1, 1})}
                                : std::pair{"P", dense_with_row({nan, -1, 7})}});
    EXPECT_EQ(read("m.npz").rows[2], (Row{1, {}, -infinity}));
    const Rows rows = read("m.npz", {.needs_rewards = false}).rows;
    EXPECT_EQ(rows[2], (Row{1, {}, -infinity}));
    EXPECT_EQ(rows[3].reward, 0);
  }
}

TEST_F(NpzModel, AnInfiniteRewardOnAnImpossibleTransitionDoesNotCount) {
  write_model(
      false,
      {{"R", npy("(2, 3, 3)", {7, -infinity, 0, 0, -infinity, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0})}});
  const Rows rows = read("m.npz").rows;
  EXPECT_EQ(rows[0], (Row{0, {{0, 1}}, 7}));
  EXPECT_EQ(rows[2], (Row{1, {}, -infinity}));
}

TEST_F(NpzModel, ArraysMayHaveOtherNamesAndRewardsTheirOwnFile) {
  write_npz("m.npz", {{"T", npy("(2, 1, 2)", {0, 1, 1, 0})}, {"cost", npy_indices({3, 4})}});
  const Rows expected{{0, {{1, 1}}, 3}, {1, {{0, 1}}, 4}};
  const Recording model = read("m.npz", {.reward = "cost", .transitions = "T"});
  EXPECT_EQ(model.rows, expected);
  EXPECT_THAT(error_of("m.npz"), HasSubstr("it holds 'T', 'cost'"));
  EXPECT_THAT(error_of("m.npz", {.transitions = "T"}), HasSubstr("has no rewards 'R'"));

  write_npz("scipy.npz", {{"indices", npy_indices({1, 0})},
                          {"indptr", npy_indices({0, 1, 2})},
                          {"format", npy("|S3", "()", "csr")},
                          {"shape", npy_indices({2, 2})},
                          {"data", npy("(2,)", {1, 1})}});
  write("R.npy", npy_indices({3, 4}));
  EXPECT_EQ(read("scipy.npz", {.reward = "R.npy"}).rows, expected);
}

TEST_F(NpzModel, LabelsAreMasksIndicesOrAFile) {
  write("m.lab", "0=\"init\" 1=\"filed\"\n1: 0\n0: 1\n2: 1\n");
  write_model(false, {{"label_mask", npy("|b1", "(3,)", std::string("\1\0\1", 3))},
                      {"ones", npy_indices({1, 0, 1})},
                      {"label_list", npy_indices({2, 0})},
                      {"init", npy_indices({2})}});
  for (const char* label : {"mask", "ones", "list", "filed"}) {
    const ModelInfo info = read("m.npz", {.label = label}).info;
    EXPECT_THAT(info.labelled, ElementsAre(0, 2)) << label;
    EXPECT_THAT(info.initial, ElementsAre(Pair(2, 1.0)));
  }
  EXPECT_THAT(error_of("m.npz", {.label = "goal"}), HasSubstr("'filed', 'list', 'mask'"));
  EXPECT_THAT(error_with(false, {{"goal", npy_indices({3})}}, {.label = "goal"}),
              HasSubstr("element 0: state 3 is out"));
}

TEST_F(NpzModel, FaultsInADenseModelNameTheArrayAndTheIndex) {
  EXPECT_THAT(error_with(false, {{"P", dense_with_row({0.5, 0.4, 0})}}),
              HasSubstr("m.npz: array P: state 1, action 0: probabilities sum to 0.9, not 1"));
  EXPECT_THAT(error_with(false, {{"P", dense_with_row({0, 0, 0})}}), HasSubstr("sum to 0, not 1"));
  EXPECT_THAT(error_with(false, {{"P", dense_with_row({1, 0.5, -0.5})}}),
              HasSubstr("successor 2: the probability -0.5"));
  EXPECT_THAT(error_with(false, {{"P", dense_with_row({1, nan, 0})}}),
              HasSubstr("successor 1: the probability is NaN"));
  EXPECT_EQ(error_with(false, {{"P", dense_with_row({1, -0.0, 0})}}), "no error");
  EXPECT_THAT(error_with(false, {{"P", npy("(1, 2, 3)", {1, 0, 0, 1, 0, 0})}}),
              HasSubstr("has the shape (1, 2, 3)"));
  EXPECT_THAT(error_with(false, {{"P", npy("(0, 2000000000, 2000000000)", {})}}), HasSubstr("has the shape"));
  EXPECT_THAT(error_with(false, {{"R", npy("(2, 3)", {1, 2, 3, 4, 5, 6})}}),
              HasSubstr("it must be (3, 2), (3,) or"));
  EXPECT_THAT(error_with(false, {{"R", npy("(3,)", {1, nan, 3})}}),
              HasSubstr("array R: state 1, action 0: the reward is NaN"));
  EXPECT_THAT(error_with(false, {{"R", npy("(3,)", {1, 2, -infinity})}}),
              HasSubstr("state 2: every action is forbidden"));
}

TEST_F(NpzModel, FaultsInASparseModelNameTheArrayAndTheIndex) {
  EXPECT_THAT(error_with(true, {{"indices", npy_indices({0, 0, 3, 0, 2, 0})}}),
              HasSubstr("array indices: entry 2: state 1, action 0: state 3 is out of range"));
  EXPECT_THAT(error_with(true, {{"indices", npy_indices({0, 0, -1, 0, 2, 0})}}),
              HasSubstr("state -1 is out of range"));
  EXPECT_THAT(error_with(true, {{"data", npy("(6,)", {1, nan, 1, 1, 1, 1})}}),
              HasSubstr("array data: entry 1"));
  EXPECT_THAT(error_with(true, {{"data", npy("(5,)", {1, 1, 1, 1, 1})}}), HasSubstr("but data has 5"));
  EXPECT_THAT(error_with(true, {{"indptr", npy_indices({0, 0, 2, 3, 4, 5, 6})}}),
              HasSubstr("sum to 0, not 1"));
  EXPECT_THAT(error_with(true, {{"indptr", npy_indices({0, 2, 1, 3, 4, 5, 6})}}),
              HasSubstr("array indptr: row 1"));
  EXPECT_THAT(error_with(true, {{"indptr", npy_indices({0, 1, 2, 3, 4, 5, 1LL << 60})}}),
              HasSubstr("array indptr: row 5"));
  EXPECT_THAT(error_with(true, {{"indptr", npy_indices({1, 1, 2, 3, 4, 5, 6})}}),
              HasSubstr("row 0 cannot start"));
  EXPECT_THAT(error_with(true, {{"indptr", npy_indices({0, 1, 2, 3, 4, 6})}}), HasSubstr("need 3 * A + 1"));
  EXPECT_THAT(error_with(true, {{"shape", npy_indices({6, 2000000000})}}),
              HasSubstr("need 2000000000 * A + 1"));
  EXPECT_THAT(error_with(true, {{"R", npy("(6,)", {1, 2, 3, 4, 5, 6})}}),
              HasSubstr("does not tell its number of states"));
  EXPECT_THAT(error_with(true, {{"format", npy("|S3", "()", "csc")}}), HasSubstr("tocsr()"));
}

}  // namespace
}  // namespace triga::mdp
