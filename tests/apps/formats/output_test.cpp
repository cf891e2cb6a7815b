#include <sys/resource.h>

#include <csignal>
#include <limits>

#include "apps/formats/csv_writer.hpp"
#include "apps/formats/npz_reader.hpp"
#include "apps/formats/npz_writer.hpp"
#include "tests/apps/formats/test_files.hpp"

namespace triga::formats {
namespace {

namespace fs = std::filesystem;
using test::input_error_of;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Output : public test::FolderTest {
 protected:
  void write_csv(const std::string& name) const {
    OutputFile file(path(name));
    CsvWriter(file).text("new").finish();
  }
};

/// Makes writes fail as they do on a full disk.
class SmallFileLimit {
 public:
  SmallFileLimit() : old_handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &old_limit_);
    const rlimit limit{1000, old_limit_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~SmallFileLimit() {
    setrlimit(RLIMIT_FSIZE, &old_limit_);
    std::signal(SIGXFSZ, old_handler_);
  }

 private:
  void (*old_handler_)(int);
  rlimit old_limit_{};
};

TEST_F(Output, NothingIsOnDiskUntilWritingStarts) {
  const OutputFile file(path("out.csv"));
  EXPECT_THAT(listing(), IsEmpty());
}

TEST_F(Output, APathThatCannotBeWrittenIsRefusedAtOnce) {
  EXPECT_THAT(input_error_of([&] { const OutputFile file(path("absent/out.csv")); }),
              HasSubstr("absent/out.csv: cannot write: No such file"));
  EXPECT_THAT(input_error_of([&] { const OutputFile file(path("")); }), HasSubstr("is a directory"));
  fs::create_symlink("loop", path("loop"));
  EXPECT_THAT(input_error_of([&] { const OutputFile file(path("loop")); }), HasSubstr("form a loop"));
}

TEST_F(Output, AReplacedFileKeepsItsPermissions) {
  constexpr auto owner_only = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(write("out.csv", "old"), owner_only);
  write_csv("out.csv");
  EXPECT_EQ(content("out.csv"), "new\n");
  EXPECT_EQ(fs::status(path("out.csv")).permissions(), owner_only);
}

TEST_F(Output, ASymbolicLinkIsWrittenThrough) {
  fs::create_symlink("target.csv", path("link.csv"));
  write_csv("link.csv");
  EXPECT_TRUE(fs::is_symlink(path("link.csv")));
  EXPECT_EQ(content("target.csv"), "new\n");
}

TEST_F(Output, AFullDiskIsAnErrorThatLeavesTheOldFile) {
  write("out", "old");
  const std::vector<double> values(1000);
  int failures = 0;
  for (const bool as_csv : {false, true}) {
    const SmallFileLimit limit;
    OutputFile file(path("out"));
    try {
      if (as_csv) CsvWriter(file).text(std::string(2000, 'x')).finish();
      NpzWriter writer(file);
      writer.add("values", values);
      writer.finish();
    } catch (const Error& error) {
      if (dynamic_cast<const InputError*>(&error) == nullptr) ++failures;
    }
  }
  EXPECT_EQ(failures, 2);
  EXPECT_THAT(listing(), ElementsAre("out"));
  EXPECT_EQ(content("out"), "old");
}

TEST_F(Output, CsvCellsAreQuotedGuardedAndShort) {
  OutputFile file(path("out.csv"));
  CsvWriter csv(file);
  csv.text("plain").text("(1,\"a\")").text("=1+1").text("").end_row();
  csv.number(0.1).number(-std::numeric_limits<double>::infinity()).integer(-7).end_row();
  csv.finish();
  EXPECT_EQ(content("out.csv"), "plain,\"(1,\"\"a\"\")\",'=1+1,\n0.1,-inf,-7\n");
}

TEST_F(Output, AnNpzReadsBackAndHoldsNoClockTime) {
  const std::vector<std::int32_t> policy{1, 2, 3, 4, 5, 6};
  const std::vector<std::string_view> names{"go", "s\xc3\xbc\x64", "\xff"};
  OutputFile file(path("out.npz"));
  NpzWriter writer(file);
  writer.add("policy", policy, {2, 3});
  writer.add("none", std::span<const double>());
  writer.add("names", names);
  EXPECT_THROW(writer.add("misshapen", policy, {4}), Error);
  writer.finish();

  const NpzReader reader(path("out.npz"));
  EXPECT_THAT(reader.names(), ElementsAre("policy", "none", "names"));
  EXPECT_THAT(reader.array("policy").shape(), ElementsAre(2, 3));
  std::vector<std::int32_t> read_back(6);
  reader.array("policy").read(0, read_back);
  EXPECT_EQ(read_back, policy);
  EXPECT_EQ(reader.array("none").size(), 0);
  EXPECT_THAT(content("out.npz"), HasSubstr("'<U3'"));
  EXPECT_THAT(content("out.npz"),
              HasSubstr(test::bytes_of<char32_t>({'g', 'o', 0, 's', 0xfc, 'd', 0xff, 0, 0})));
  EXPECT_EQ(content("out.npz").substr(10, 4), std::string("\0\0\x21\0", 4)) << "midnight on 1 January 1980";
}

}  // namespace
}  // namespace triga::formats
