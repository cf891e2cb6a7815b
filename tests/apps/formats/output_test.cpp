#include <sys/resource.h>

#include <csignal>
#include <limits>

#include "apps/formats/mesh/vtk.hpp"
#include "apps/formats/numpy/npz_reader.hpp"
#include "apps/formats/numpy/npz_writer.hpp"
#include "apps/formats/text/csv_writer.hpp"
#include "runtime/io/run_files.hpp"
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
  for (const bool as_csv : {false, true}) {
    const SmallFileLimit limit;
    io::OutputFile file(path("out"));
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
  io::OutputFile file(path("out.csv"));
  CsvWriter csv(file);
  csv.text("plain").text("(1,\"a\")").text("=1+1").text("").end_row();
  csv.number(0.1).number(-std::numeric_limits<double>::infinity()).integer(-7).end_row();
  csv.finish();
  EXPECT_EQ(content("out.csv"), "plain,\"(1,\"\"a\"\")\",'=1+1,\n0.1,-inf,-7\n");
}

TEST_F(Output, AnNpzReadsBackAndHoldsNoClockTime) {
  const std::vector<std::int32_t> policy{1, 2, 3, 4, 5, 6};
  const std::vector<std::string_view> names{"go", "s\xc3\xbc\x64", "\xff"};
  io::OutputFile file(path("out.npz"));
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
              HasSubstr(test::bytes_of<char32_t>({'g', 'o', 0, 's', 0xfc, 'd', 0xfffd, 0, 0})));
  EXPECT_EQ(content("out.npz").substr(10, 4), std::string("\0\0\x21\0", 4)) << "midnight on 1 January 1980";
}

/// The bytes of the array `name`, found as a reader would find them.
std::string vtu_array(const std::string& file, const std::string& name) {
  const std::size_t offset = std::stoul(file.substr(file.find("offset=", file.find("Name=\"" + name)) + 8));
  const std::size_t start = file.find("\n_") + 2 + offset;
  std::uint64_t bytes = 0;
  std::memcpy(&bytes, &file[start], sizeof bytes);
  return file.substr(start + sizeof bytes, bytes);
}

TEST_F(Output, VtuArraysComeInPiecesAndInAnyOrder) {
  const std::vector<double> points{0, 0, 0, 1, 0, 0, 0, 1, 0, 1, 1, 0};
  const std::vector<std::int32_t> materials{7, 9};
  io::OutputFile file(path("out.vtu"));
  VtuWriter writer(file, {.cell = VtkCell::triangle,
                          .points = 4,
                          .cells = 2,
                          .fields = {{.name = "<\"a\">&", .components = 3},
                                     {.name = "material", .place = VtkField::Place::cell, .integer = true}}});
  writer.append_cells(std::vector<std::int32_t>{0, 1, 2});
  writer.append_points(std::span(points).first(3));
  writer.append_field("material", materials);
  writer.append_cells(std::vector<std::int64_t>{1, 3, 2});
  writer.append_points(std::span(points).subspan(3));
  writer.append_field("<\"a\">&", points);
  EXPECT_THROW(writer.append_field("material", materials), Error);
  EXPECT_THROW(writer.append_field("material", points), Error);
  writer.finish();

  const std::string vtu = content("out.vtu");
  EXPECT_EQ(vtu_array(vtu, "Points"), test::bytes_of(points));
  EXPECT_EQ(vtu_array(vtu, "connectivity"), test::bytes_of<std::int64_t>({0, 1, 2, 1, 3, 2}));
  EXPECT_EQ(vtu_array(vtu, "offsets"), test::bytes_of<std::int64_t>({3, 6}));
  EXPECT_EQ(vtu_array(vtu, "types"), "\5\5");
  EXPECT_EQ(vtu_array(vtu, "material"), test::bytes_of(materials));
  EXPECT_EQ(vtu_array(vtu, "&#60;&#34;a&#34;&#62;&#38;"), test::bytes_of(points));
}

TEST_F(Output, AnIncompleteVtuIsNotCommitted) {
  io::OutputFile file(path("out.vtu"));
  EXPECT_THROW(VtuWriter(file, {.points = 1}).finish(), Error);
  EXPECT_FALSE(fs::exists(path("out.vtu")));
}

TEST_F(Output, VtkCollectionsNameTheirFiles) {
  io::OutputFile pieces(path("out.pvtu"));
  write_pvtu(pieces, {.fields = {{.name = "u"}}}, std::vector<std::string>{"a&b.vtu"});
  EXPECT_THAT(content("out.pvtu"), HasSubstr("<PDataArray Name=\"u\" type=\"Float64\""));
  EXPECT_THAT(content("out.pvtu"), HasSubstr("<Piece Source=\"a&#38;b.vtu\"/>"));
  io::OutputFile series(path("out.pvd"));
  write_pvd(series, std::vector<VtkTimeStep>{{0.1, "out.pvtu"}});
  EXPECT_THAT(content("out.pvd"), HasSubstr("<DataSet timestep=\"0.1\" part=\"0\" file=\"out.pvtu\"/>"));
}

}  // namespace
}  // namespace triga::formats
