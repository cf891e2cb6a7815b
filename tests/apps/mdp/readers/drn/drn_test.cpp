#include "tests/apps/mdp/readers/reader_test.hpp"

namespace triga::mdp {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

using Drn = ReaderTest;

const std::string two_states = "@type: MDP\n@parameters\n\n@reward_models\n\n@nr_states\n2\n@model\n";

TEST_F(Drn, RewardsLabelsNamesAndPlaceholdersAreRead) {
  write("m.drn", R"(// Exported by storm
@type: MDP
@value_type: rational
@parameters

@placeholders
$0 : 1/4
@reward_models
time fuel 
@nr_states
3
@nr_choices
3
@model
state 0 [1, 10]
//[x=0	& y=1]
	action north [2, 20]
		1 : $0
		2 : 3/4
	action __NOLABEL__
		0:1
state 1 [0, $0] init "at the goal"
//[x=1]
state 2 "at the goal"
//[x=2]
	action 0 [0, -3]
		2 : 1
		0 : 0
)");
  const Recording model = read("m.drn", {.reward = "fuel", .label = "at the goal", .needs_names = true});
  EXPECT_EQ(
      model.rows,
      (Rows{{0, {{1, 0.25}, {2, 0.75}}, 30}, {0, {{0, 1}}, 10}, {1, {{1, 1}}, 0.25}, {2, {{2, 1}}, -3}}));
  EXPECT_THAT(model.names, ElementsAre("north", "", "", ""));
  EXPECT_THAT(model.info.initial, ElementsAre(Pair(1, 1.0)));
  EXPECT_THAT(model.info.labelled, ElementsAre(1, 2));
  EXPECT_THAT(model.info.state_names, ElementsAre("[x=0 & y=1]", "[x=1]", "[x=2]"));
  EXPECT_EQ(read("m.drn", {.reward = "1"}).rows[0].reward, 3);
  EXPECT_EQ(read("m.drn", {.needs_rewards = false}).rows[0].reward, 0);
  EXPECT_THAT(error_of("m.drn"), HasSubstr("--reward: 'time' (1), 'fuel' (2)"));
}

TEST_F(Drn, ARewardModelNeedsNoName) {
  write("m.drn", two_states + "state 0 [4]\naction 0\n1 : 1\nstate 1 [0]\n");
  EXPECT_EQ(read("m.drn").rows[0].reward, 4);
  expect_errors("m.drn", {{two_states + "state 0\nstate 1\n", "has no rewards"}});
}

TEST_F(Drn, APomdpIsReadAsItsMdpWithANote) {
  write("m.drn", "@type: POMDP\n@nr_states\n1\n@model\nstate 0 {3} init\naction a\n0 : 1\n");
  EXPECT_THAT(read("m.drn", {.needs_rewards = false}).info.notes, ElementsAre(HasSubstr("only bounds")));
}

TEST_F(Drn, FaultsAreReportedWithTheirLine) {
  expect_errors(
      "m.drn",
      {{two_states + "state 0\naction a\n1 : 0.9\nstate 1\n",
        "m.drn:10: state 0, action 0: probabilities sum to 0.9"},
       {two_states + "state 0\naction a\naction b\n", "m.drn:10: state 0, action 0: probabilities sum to 0,"},
       {two_states + "state 0\naction a\n2 : 1\n", "m.drn:11: state 2 is out of range"},
       {two_states + "state 0\naction a\n1 : [0.1, 0.3]\n", "m.drn:11: interval models"},
       {two_states + "state 0\naction a\n1 : $1\n", "m.drn:11: '$1' is not among"},
       {two_states + "state 0\naction a\n1 : 1\n", "promises 2 states, but the file has 1"},
       {two_states + "state 1\n", "m.drn:9: expected state 0 next"},
       {two_states + "state 0\n1 : 1\n", "m.drn:10: a transition comes before"},
       {two_states + "state 0 [nan]\n", "m.drn:9: the reward 'nan'"},
       {two_states + "state 0 [1, 2]\n", "m.drn:9: found 2 rewards"},
       {two_states + "state 0 [1", "m.drn:9: expected a closing ]"},
       {two_states + "state 0 !3\n", "exit rates"},
       {"@nr_states\n1\n@nr_choices\n2\n@model\nstate 0\naction a\n0 : 1\n", "promises 2 choices"},
       {"@type: MDP\n@nr_states\n2000000000\n@model\n", "m.drn:3: the file is too short"},
       {"@type: MDP\n@nr_states\n2\n", "expected @model"},
       {"@type: CTMC\n", "'CTMC' is not supported"},
       {"@type: MDP\n@value_type: double-interval\n", "'double-interval' is not supported"},
       {"@type: MDP\n@parameters\np q\n", "m.drn:3: parametric models"}});
}

}  // namespace
}  // namespace triga::mdp
