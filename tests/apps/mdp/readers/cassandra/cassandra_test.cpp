#include "tests/apps/mdp/readers/reader_test.hpp"

namespace triga::mdp {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

class Cassandra : public ReaderTest {
 protected:
  Recording parse(const std::string& text, const ReadOptions& options = {}) const {
    write("m.mdp", text);
    return read("m.mdp", options);
  }
};

TEST_F(Cassandra, ThePreambleComesInAnyOrderAndNamesMayLookLikeKeywords) {
  const Recording model = parse(
      "start: far-end actions: L R values : costs # caf\xe9\n"
      "states: start far-end discount:0.5 T:L identity T :R:*:0 1 R:R:start:* 2",
      {.label = "start", .needs_names = true});
  EXPECT_EQ(model.rows, (Rows{{0, {{0, 1}}}, {0, {{0, 1}}, 2}, {1, {{1, 1}}}, {1, {{0, 1}}}}));
  EXPECT_THAT(model.names, ElementsAre("L", "R", "L", "R"));
  EXPECT_THAT(model.info.state_names, ElementsAre("start", "far-end"));
  EXPECT_THAT(model.info.initial, ElementsAre(Pair(1, 1.0)));
  EXPECT_THAT(model.info.labelled, ElementsAre(0));
  EXPECT_EQ(model.info.discount, 0.5);
  EXPECT_TRUE(model.info.minimize);
  EXPECT_THAT(error_of("m.mdp", {.label = "goal"}), HasSubstr("the states are 'start', 'far-end'"));
}

TEST_F(Cassandra, LaterStatementsOverwriteEarlierOnesZerosIncluded) {
  const Recording model = parse(R"(states: 2 actions: 3 start: 0.25 0.75
T: 0 : 0 : 1 0.3    T: * identity    T: 0 : 1 : 1 0.0    T: 0 : 1 : 0 1
T: 1 uniform        T: 1 : 0 0 1     T: 2 : 1 reset
R: 0 : 0 : 0 9      R: * : * : * 1   R: 1 : * : 1 0      R: 2 4 0 8 0    R: 2 : 0 : 0 : * 5)");
  EXPECT_EQ(model.rows, (Rows{{0, {{0, 1}}, 1},
                              {0, {{1, 1}}, 0},
                              {0, {{0, 1}}, 5},
                              {1, {{0, 1}}, 1},
                              {1, {{0, 0.5}, {1, 0.5}}, 0.5},
                              {1, {{0, 0.25}, {1, 0.75}}, 2}}));
  EXPECT_FALSE(model.info.discount);
}

TEST_F(Cassandra, APomdpsRewardsAreWeightedByItsObservations) {
  const Recording model = parse(R"(states: 2 actions: 2 observations: lo hi
T: * : * : 1 1    O: * uniform    O: 0 : 1 0.25 0.75
R: * : * : * : * 1    R: 0 : 0 : * : lo 5    R: 0 : 1 : 1 8 0    R: 1 : 0 0 0 2 4)");
  EXPECT_EQ(model.rows, (Rows{{0, {{1, 1}}, 2}, {0, {{1, 1}}, 3}, {1, {{1, 1}}, 2}, {1, {{1, 1}}, 1}}));
  EXPECT_THAT(model.info.initial, ElementsAre(Pair(0, 0.5), Pair(1, 0.5)));
  EXPECT_THAT(model.info.notes, ElementsAre(HasSubstr("only bounds")));
}

TEST_F(Cassandra, EveryFormOfStartIsUnderstood) {
  const auto start = [&](const std::string& text) {
    return parse("states: a b c d actions: 1 " + text + " T: * identity").info.initial;
  };
  for (const char* text : {"start: 0 0.5 0 0.5", "start: b d", "start include: d 1", "start exclude: a c"}) {
    EXPECT_THAT(start(text), ElementsAre(Pair(1, 0.5), Pair(3, 0.5))) << text;
  }
  EXPECT_THAT(start("start: 2"), ElementsAre(Pair(2, 1.0)));
  EXPECT_THAT(start(""), ElementsAre(Pair(0, 1.0)));
  EXPECT_EQ(start("start: uniform").size(), 4);
}

TEST_F(Cassandra, WildcardsCostOnlyTheNonzeroTransitions) {
  const Recording model =
      parse("states: 50000 actions: 1 observations: 50000 T: * : * : * 0 T: * : * : 7 1 R: * : * : * : * 3");
  EXPECT_EQ(model.rows.back(), (Row{49999, {{7, 1}}, 3}));
}

TEST_F(Cassandra, OverwritingHoldsInAFileTooLongToKeepInMemory) {
  std::string text = "states: 700 actions: 1 T: 0 identity R: 0\n";
  for (int entry = 0; entry < 700 * 700; ++entry) text += "2 ";
  const Recording model = parse(text + "R: 0 : 0 : 0 3 R: * : * : 699 4");
  EXPECT_EQ(model.rows[0], (Row{0, {{0, 1}}, 3}));
  EXPECT_EQ(model.rows[698], (Row{698, {{698, 1}}, 2}));
  EXPECT_EQ(model.rows[699], (Row{699, {{699, 1}}, 4}));
}

TEST_F(Cassandra, FaultsAreReportedWithTheirLine) {
  const std::string head = "states: a b\nactions: 1\n";
  expect_errors(
      "m.mdp",
      {{head + "T: 0\n0.5 0.4\n0 1\n", "m.mdp:4: state 'a', action 0: probabilities sum to 0.9, not 1"},
       {head + "T: 0 : a : a 1\n", "state 'b', action 0: probabilities sum to 0, not 1; no statement"},
       {head + "T: 0\n1 0\n0", "m.mdp:5: expected a probability, found the end of the file"},
       {head + "T: 0 : a\n1 0 0\n", "m.mdp:4: expected T:, O: or R:, as the statement before"},
       {head + "T: 0 : a : a -1\n", "m.mdp:3: the probability -1 is negative"},
       {head + "T: 1 identity\n", "m.mdp:3: action 1 is out of range"},
       {head + "T: 0 : c : a 1\n", "m.mdp:3: there is no state 'c'"},
       {head + "T: 0 identity\nR: 0 : a : a nan\n", "m.mdp:4: expected a reward"},
       {head + "O: 0 uniform\n", "m.mdp:3: an O: statement needs"},
       {head + "observations: 2\nT: 0 identity\nO: 0 : * 0.5 0.4\n",
        "m.mdp:5: state 'a', action 0: observation prob"},
       {head + "start: 0.5 0.4\nT: 0 identity\n", "m.mdp:3: start: probabilities sum to 0.9"},
       {head + "discount: 1.5\n", "m.mdp:3: expected a discount from 0 to 1"},
       {"states: a a\n", "m.mdp:1: the state 'a' is listed twice"},
       {"states: -3\n", "m.mdp:1: a model has 1 to"},
       {"states: 2\nT: 0 identity\n", "m.mdp:2: expected 'actions:'"},
       {"states: 2000000000 actions: 1 T: 0 : 0 : 0 1",
        "m.mdp:1: 2000000000 states and 1 actions are too many"},
       {"states: 2000000000 actions: 2000000000 start: uniform T: * identity", "are too many"},
       {"states: 100000 actions: 1 T: * uniform", "wildcards expand to 1e+10"}});
}

}  // namespace
}  // namespace triga::mdp
