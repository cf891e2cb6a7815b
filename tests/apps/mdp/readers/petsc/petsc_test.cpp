#include <cmath>
#include "tests/apps/mdp/readers/reader_test.hpp"

namespace triga::mdp {
namespace {

using test::bytes_of;
using testing::ElementsAre;
using testing::HasSubstr;

class Petsc : public ReaderTest {
 protected:
  Petsc() { write("g.bin", petsc_matrix(2, {{{1, 1e20}}, {}})); }

  static Rows expected_rows() { return {{0, {{1, 1}}}, {0, {}, 1e20}, {1, {{0, 1}}}, {1, {{1, 1}}}}; }
  static std::string transitions() { return petsc_matrix(2, {{{0, 0}, {1, 1}}, {}, {{0, 1}}, {{1, 1}}}); }
  static std::string header(const std::vector<std::int32_t>& numbers) { return bytes_of(numbers, true); }
};

TEST_F(Petsc, EmptyRowsStayAndZerosGo) {
  write("P.bin", transitions());
  write("P.lab", "0=\"goal\"\n1: 0\n");
  const Recording model = read("P.bin", {.reward = "g.bin", .label = "goal"});
  EXPECT_EQ(model.rows, expected_rows());
  EXPECT_THAT(model.info.labelled, ElementsAre(1));
  EXPECT_THAT(error_of("P.bin"), HasSubstr("add --reward"));
}

TEST_F(Petsc, DenseMatricesAndVectorsAreRead) {
  write("P.bin", header({1211216, 4, 2, -1}) + bytes_of<double>({0, 1, 0, 0, 1, 0, 0, 1}, true));
  for (const std::string& start : {header({1211216, 2, 2, -1}), header({1211214, 4})}) {
    write("g.bin", start + bytes_of<double>({0, 1e20, 0, 0}, true));
    EXPECT_EQ(read("P.bin", {.reward = "g.bin"}).rows, expected_rows());
  }
}

TEST_F(Petsc, FaultsNameTheFile) {
  const ReadOptions options{.reward = "g.bin"};
  expect_errors(
      "P.bin",
      {{transitions().substr(0, 60), "but the file has 60; it is cut off"},
       {transitions().substr(0, 10), "is cut off within its header"},
       {transitions() + transitions(), "it must hold one object"},
       {header({1211216, 2000000000, 2000000000, 0}), "but the file has 16"},
       {header({1211216, -4, 2, 0}), "the header claims -4 rows"},
       {transitions().replace(16, 4, header({-1})), "cannot have the length -1"},
       {transitions().replace(16, 4, header({1})), "the rows hold 3 entries"},
       {petsc_matrix(2, {{}, {{2, 1}}, {}, {}}), "P.bin: entry 0: state 0, action 1: state 2 is out"},
       {petsc_matrix(2, {{}, {}, {{0, 0.5}}, {}}), "P.bin: state 1, action 0: probabilities sum to 0.5"},
       {petsc_matrix(2, {{}, {}, {}}), "S * A rows"}},
      options);
  write("P.bin", transitions());
  expect_companion_errors("P.bin", "g.bin",
                          {{petsc_matrix(3, {{}, {}}), "g.bin: has the shape (2, 3)"},
                           {petsc_matrix(2, {{{2, 1}}, {}}), "g.bin: state 0: action 2 is out"},
                           {petsc_matrix(2, {{{0, NAN}}, {}}), "the reward is NaN"},
                           {"1 2 3", "g.bin: is not a PETSc"}},
                          options);
}

}  // namespace
}  // namespace triga::mdp
