#include <sys/resource.h>
#include <csignal>
#include "apps/formats/numpy/npz_writer.hpp"
#include "apps/formats/text/csv_writer.hpp"
#include "runtime/io/run_files.hpp"
#include "tests/apps/formats/test_files.hpp"

namespace triga::formats {
namespace {

using test::input_error_of;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

namespace fs = std::filesystem;

class Output : public test::FolderTest {
 protected:
  void write_csv(const std::string& name) const {
    io::OutputFile file(path(name));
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
  const io::OutputFile file(path("out.csv"));
  EXPECT_THAT(listing(), IsEmpty());
}

TEST_F(Output, APathThatCannotBeWrittenIsRefusedAtOnce) {
  EXPECT_THAT(input_error_of([&] { const io::OutputFile file(path("absent/out.csv")); }),
              HasSubstr("absent/out.csv: cannot write: No such file"));
  EXPECT_THAT(input_error_of([&] { const io::OutputFile file(path("")); }), HasSubstr("is a directory"));
  fs::create_symlink("loop", path("loop"));
  EXPECT_THAT(input_error_of([&] { const io::OutputFile file(path("loop")); }), HasSubstr("form a loop"));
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

TEST_F(Output, AnInputIsNotReplacedWhicheverIsOpenedFirst) {
  const io::RunFiles run;
  io::File::open(write("first.csv", "old"));
  EXPECT_THAT(input_error_of([&] { write_csv("first.csv"); }), HasSubstr("would replace"));

  io::OutputFile file(write("second.csv", "old"));
  EXPECT_THAT(input_error_of([&] { io::File::open(path("second.csv")); }), HasSubstr("would replace"));
  EXPECT_THAT(input_error_of([&] { CsvWriter(file).text("new").finish(); }), HasSubstr("would replace"));
  EXPECT_EQ(content("first.csv") + content("second.csv"), "oldold");
}

TEST_F(Output, AFileThatWasOnlyInspectedOrReadByAnEarlierRunIsReplaced) {
  const io::RunFiles run;
  {
    const io::Inspection inspection;
    io::File::open(write("out.csv", "old"));
  }
  {
    const io::RunFiles inner;
    io::File::open(path("out.csv"));
  }
  write_csv("out.csv");
  EXPECT_EQ(content("out.csv"), "new\n");
}

TEST_F(Output, AFullDiskIsAnErrorThatLeavesTheOldFile) {
  write("out", "old");
  const std::vector<double> values(1000);
  int failures = 0;
  Runtime runtime({.devices = {DeviceKind::cpu}});
  for (const bool as_csv : {false, true}) {
    const SmallFileLimit limit;
    std::optional<io::OutputFile> file(path("out"));
    try {
      if (as_csv) CsvWriter(*file).text(std::string(2000, 'x')).finish();
      NpzWriter writer;
      writer.add("values", values);
      writer.write(runtime, file);
    } catch (const Error& error) {
      if (dynamic_cast<const InputError*>(&error) == nullptr) ++failures;
    }
  }
  EXPECT_EQ(failures, 2);
  EXPECT_THAT(listing(), ElementsAre("out"));
  EXPECT_EQ(content("out"), "old");
}

}  // namespace
}  // namespace triga::formats
