#include "tests/apps/mdp/readers/reader_test.hpp"

namespace triga::mdp {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;

const ReadOptions no_rewards{.needs_rewards = false};

class Explicit : public ReaderTest {
 protected:
  Explicit() {
    write("m.tra",
          "# Transitions (MDP)\n3 3 5\n0 0 2 3/4 go \n0 0 1 .25 go\n0 1 0 1\n0 1 2 0\n2 0 2 1e0 stay\n");
  }

  [[nodiscard]] std::vector<double> rewards(const ReadOptions& options = {},
                                            const std::string& name = "m.tra") const {
    std::vector<double> values;
    for (const Row& row : read(name, options).rows) values.push_back(row.reward);
    return values;
  }
};

TEST_F(Explicit, ZerosAreDroppedAndADeadEndLoops) {
  const Recording model = read("m.tra", no_rewards);
  EXPECT_EQ(model.rows, (Rows{{0, {{1, 0.25}, {2, 0.75}}}, {0, {{0, 1}}}, {1, {{1, 1}}}, {2, {{2, 1}}}}));
  EXPECT_THAT(model.names, ElementsAre("go", "", "", "stay"));
  EXPECT_THAT(model.info.notes, ElementsAre(HasSubstr("state 1 has no transitions")));
}

TEST_F(Explicit, RowFormChainsAndStormFilesAreRead) {
  const Rows expected{{0, {{0, 0.5}, {1, 0.5}}}, {1, {{1, 1}}}};
  for (const char* text :
       {"2 2 3\n0 0.5:0 0.5:1 a\n1 1:1\n", "2 3\n0 0 0.5\n0 1 0.5 a\n1 1 1\n", "2 3\n0 .5:0 .5:1\n1 1:1",
        "MDP\n0 0 1 0.5 \n0 0 0 0.5 \n", "dtmc\n0 0 0.5\n0 1 0.5\n1 1 1\n"}) {
    write("other.txt", text);
    EXPECT_EQ(read("other.txt", no_rewards).rows, expected) << text;
  }
}

TEST_F(Explicit, RowsWithinTheToleranceAreNotRenormalised) {
  write("m.tra", "3 1 3\n0 0 0 0.33333\n0 0 1 0.33333\n0 0 2 0.33333\n");
  EXPECT_EQ(read("m.tra", no_rewards).rows[0].successors.at(2), 0.33333);
}

TEST_F(Explicit, StateRewardsAddToWeightedTransitionRewardsInAnyOrder) {
  write("m.srew", "3 2\n1 5\n0 100\n");
  for (const char* text : {"3 3 3\n0 0 1 4\n0 0 2 8\n2 0 2 -1\n", "3 3 3\n0 0 2 8\n2 0 2 -1\n0 0 1 4\n"}) {
    write("m.trew", text);
    EXPECT_THAT(rewards(), ElementsAre(107, 100, 5, -1));
  }
}

TEST_F(Explicit, ARewardIsChosenByNameNumberOrFile) {
  write("m1.srew", "# Reward structure \"time\"\n3 1\n0 1\n");
  write("m2.TREW.gz", test::gzip("# Reward structure: \"fuel\"\n3 3 1\n2 0 2 2\n"));
  write("m.flips.state.rew", "1 3\n");
  write("elsewhere.txt", "0 1 0 4\n");
  EXPECT_THAT(rewards({.reward = "time"}), ElementsAre(1, 1, 0, 0));
  EXPECT_THAT(rewards({.reward = "fuel"}), ElementsAre(0, 0, 0, 2));
  EXPECT_THAT(rewards({.reward = "2"}), ElementsAre(0, 0, 0, 2));
  EXPECT_THAT(rewards({.reward = "flips"}), ElementsAre(0, 0, 3, 0));
  EXPECT_THAT(rewards({.reward = "elsewhere.txt"}), ElementsAre(0, 4, 0, 0));
  EXPECT_THAT(error_of("m.tra"), HasSubstr("--reward: 'flips', 'time' (1), 'fuel' (2)"));
  EXPECT_THAT(error_of("m.tra", {.reward = "cost"}),
              HasSubstr("no reward 'cost'; the model has 'flips', 'time'"));
}

TEST_F(Explicit, AnotherModelsRewardsAreLeftAlone) {
  for (const char* name : {"m1.tra", "m11.tra"}) write(name, "1 1 1\n0 0 0 1\n");
  for (const char* name : {"m10.srew", "m11.srew", "m1_old.srew"}) write(name, "1 1\n0 9\n");
  EXPECT_THAT(error_of("m1.tra"), HasSubstr("has no rewards; looked for m1.srew, m1.trew"));
  write("m1.srew", "1 1\n0 1\n");
  EXPECT_THAT(rewards({}, "m1.tra"), ElementsAre(1));
}

TEST_F(Explicit, LabelsInEitherSyntaxGiveTheStartAndTheGoal) {
  for (const char* text : {"# Labels\n0=\"init\" 1=\"none\" 2=\"goal\"\n2: 0 2\n1: 2\n",
                           "#DECLARATION\ninit none goal\n#END\n2 init goal\n1 goal\n"}) {
    write("m.lab", text);
    const ModelInfo info = read("m.tra", {.needs_rewards = false, .label = "goal"}).info;
    EXPECT_THAT(info.initial, ElementsAre(Pair(2, 1.0)));
    EXPECT_THAT(info.labelled, ElementsAre(1, 2));
    EXPECT_THAT(read("m.tra", {.needs_rewards = false, .label = "none"}).info.labelled, IsEmpty());
    EXPECT_THAT(error_of("m.tra", {.label = "gaol"}), HasSubstr("the labels are 'init', 'none', 'goal'"));
  }
}

TEST_F(Explicit, SeveralInitialStatesShareTheStart) {
  write("m.lab.xz", test::xz("0=\"init\"\n0: 0\n2: 0\n"));
  const ModelInfo info = read("m.tra", no_rewards).info;
  EXPECT_THAT(info.initial, ElementsAre(Pair(0, 0.5), Pair(2, 0.5)));
  EXPECT_THAT(info.notes, testing::Contains(HasSubstr("2 states have the label init")));
}

TEST_F(Explicit, StateNamesAreReadOnRequest) {
  write("m.sta", "# States\n(x,y)\n0:(0,true)\n1:(1,false)\n2:(2,true)\n");
  const ReadOptions with_names{.needs_rewards = false, .needs_names = true};
  EXPECT_THAT(read("m.tra", no_rewards).info.state_names, IsEmpty());
  EXPECT_THAT(read("m.tra", with_names).info.state_names, ElementsAre("(0,true)", "(1,false)", "(2,true)"));
  expect_companion_errors("m.tra", "m.sta", {{"(x)\n0:(0)\n", "m.sta:2: state 1 is not listed"}}, with_names);
}

TEST_F(Explicit, BadTransitionsAreReportedWithTheirLineBeforeMissingRewards) {
  expect_errors(
      "m.tra",
      {{"2 2 3\n0 0 1 1\n1 0 0 0.5\n1 0 1 0.4\n",
        "m.tra:3: state 1, action 0: probabilities sum to 0.9, not 1"},
       {"2 1 2\n0 0 0 -0.5\n0 0 1 1.5\n", "m.tra:2: the probability -0.5 is negative"},
       {"2 1 1\n0 0 1 nan\n", "m.tra:2: the probability is NaN"},
       {"2 1 1\n0 0 1 0,5\n", "m.tra:2: expected a probability, found '0,5'"},
       {"2 1 1\n0 0 2 1\n", "m.tra:2: state 2 is out of range"},
       {"2 1 1\n0 0 -1 1\n", "m.tra:2: expected a state's index"},
       {"2 2 3\n0 0 1 1\n1 0 1 1\n0 0 0 1\n", "m.tra:4: state 0, action 0: comes after state 1"},
       {"2 2 2\n0 0 1 1\n0 2 1 1\n", "m.tra:3: state 0, action 2: expected action 1"},
       {"2 1 2\n0 0 0 .5 a\n0 0 1 .5 b\n", "m.tra:3: state 0, action 0: is named both 'a' and 'b'"},
       {"2 2 2\n0 0 1 1\n", "m.tra:2: the header promises 2 transitions, but the file has 1"},
       {"2 2 1\n0 0 1 1\n", "promises 2 choices"},
       {"2 2 2\n0 0 1 1\n1 0", "m.tra:3: expected a state's index, found the end of the line"},
       {"0 0 1 1\n", "m.tra:1: expected a header"},
       {"mdp\n0 0 1 .5\n0 0 1 .5\n", "m.tra:2: state 0, action 0: the transition to state 1 is given twice"},
       {"mdp\n", "expected a transition"}});
}

TEST_F(Explicit, AbsurdSizesAreRefusedBeforeTheSinkHearsOfThem) {
  expect_errors("m.tra",
                {{"2000000000 1 1\n0 0 0 1\n", "m.tra:1: 2000000000 states are too many"},
                 {"2000000000 2000000000 9000000000000000000\n", "m.tra:1: the file is too short"},
                 {test::gzip("2000000000 2000000000 2000000000\n"), "m.tra:1: the file is too short"},
                 {"9999999999 1 1\n", "m.tra:1: a model has 1 to"},
                 {"0 0 0\n", "m.tra:1: a model has 1 to"},
                 {"mdp\n0 0 0 1\n1 0 2000000000 1\n", "m.tra:3: 2000000001 states are too many"}},
                no_rewards);
}

TEST_F(Explicit, BadCompanionFilesAreReportedWithTheirLine) {
  expect_companion_errors(
      "m.tra", "m.trew",
      {{"3 3 1\n0 0 0 1\n", "m.trew:2: state 0, action 0: the model has no transition to state 0"},
       {"3 3 1\n2 1 2 1\n", "m.trew:2: state 2, action 1: the model has no"},
       {"3 3 1\n1 0 1 1\n", "m.trew:2: state 1, action 0: the model has no"},
       {"3 3 2\n0 0 1 1\n0 0 1 2\n", "m.trew:3: this transition has another reward"},
       {"3 3 1\n0 0 1 NaN\n", "m.trew:2: the reward 'NaN' is not a finite"},
       {"3 3 1\n0 1:1\n", "row form"},
       {"3 3 2\n0 0 1 1\n", "promises 2 entries"}});
  expect_companion_errors("m.tra", "m.srew",
                          {{"4 0\n", "m.srew:1: the header says 4 states, but the model has 3"},
                           {"3 2\n0 1\n0 2\n", "m.srew:3: state 0 already has the reward 1"},
                           {"", "m.srew:1: the file is empty"}});
  expect_companion_errors("m.tra", "m.trans.rew", {{"", "m.trans.rew:1: the file is empty"}});
  expect_companion_errors("m.tra", "m.lab",
                          {{"0=\"init\"\n3: 0\n", "m.lab:2: state 3 is out of range"},
                           {"0=\"init\"\n0: 1\n", "m.lab:2: label number 1 is not declared"},
                           {"#DECLARATION\ninit\n", "expected #END"},
                           {"#DECLARATION\ninit\n#END\n0 goal\n", "m.lab:4: the label 'goal' is not"}});
}

TEST_F(Explicit, LookalikesAreRefusedByName) {
  expect_errors("m.tra", {{"2 1 1\n0 0 1 [0.1,0.3]\n", "interval models"},
                          {"2 2 2 2\n- - 0 - 0\n", "a POMDP"},
                          {"# Transitions (CTMC)\n2 1\n0 1 1\n", "a CTMC"},
                          {"ctmc\n0 1 3.5\n", "a CTMC"},
                          {"ma\n0 0 1 1\n", "a Markov automaton"},
                          {"// A robot\nmdp\nmodule robot\n", "the PRISM language"}});
}

}  // namespace
}  // namespace triga::mdp
