#include "apps/formats/text/csv_writer.hpp"
#include <limits>
#include "tests/apps/formats/test_files.hpp"

namespace triga::formats {
namespace {

using CsvOutput = test::FolderTest;

TEST_F(CsvOutput, CsvCellsAreQuotedGuardedAndShort) {
  io::OutputFile file(path("out.csv"));
  CsvWriter csv(file);
  csv.text("plain").text("(1,\"a\")").text("=1+1").text("").end_row();
  csv.number(0.1).number(-std::numeric_limits<double>::infinity()).integer(-7).end_row();
  csv.finish();
  EXPECT_EQ(content("out.csv"), "plain,\"(1,\"\"a\"\")\",'=1+1,\n0.1,-inf,-7\n");
}

}  // namespace
}  // namespace triga::formats
