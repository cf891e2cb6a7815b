#include "runtime/sealed_file.hpp"

#include <gmock/gmock.h>

#include <fstream>
#include <numeric>

#include "runtime/io/files.hpp"

namespace triga {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::ThrowsMessage;

struct SealedFile : testing::Test {
  void write(const std::vector<std::int32_t>& numbers) const {
    SealedWriter writer(path, format);
    writer.append("numbers", std::span(numbers).first(3));
    writer.append_value("step", 0.25);
    writer.append("numbers", std::span(numbers).subspan(3));
    writer.append("empty", std::span<char>());
    writer.commit();
  }
  [[nodiscard]] auto entries() const { return std::distance(fs::directory_iterator(folder.path()), {}); }

  detail::TemporaryFolder folder{fs::temp_directory_path()};
  fs::path path = folder.path() / "file";
  SealedFormat format{"test", 2};
};

TEST_F(SealedFile, GivesBackAnyPartOfASection) {
  std::vector<std::int32_t> numbers(700'000);
  std::iota(numbers.begin(), numbers.end(), 0);
  write(numbers);
  const SealedReader reader(path, {"test", 3});
  EXPECT_EQ(reader.version(), 2);
  EXPECT_EQ(reader.value<double>("step"), 0.25);
  EXPECT_EQ(reader.bytes("empty"), 0);
  EXPECT_EQ(reader.all<std::int32_t>("numbers"), numbers);
  std::vector<std::int32_t> part(600'000);
  reader.read("numbers", std::span(part), 2);
  EXPECT_TRUE(std::equal(part.begin(), part.end(), numbers.begin() + 2));
  EXPECT_THROW(reader.read("numbers", std::span(part), 100'001), DamagedFile);
  EXPECT_THROW(reader.verify("other"), DamagedFile);
}

TEST_F(SealedFile, NoticesEveryChangedByteAndEveryCut) {
  write({1, 2, 3, 4, 5});
  const std::string whole = *detail::read_file(path);
  const auto open = [&](const std::string& content) {
    std::ofstream(path, std::ios::binary) << content;
    const SealedReader reader(path, format);
    for (const std::string& section : reader.sections()) reader.verify(section);
  };
  open(whole);
  for (std::size_t place = 0; place < whole.size(); ++place) {
    std::string changed = whole;
    changed[place] ^= 4;
    EXPECT_THROW(open(changed), DamagedFile) << place;
    EXPECT_THROW(open(whole.substr(0, place)), DamagedFile) << place;
  }
}

TEST_F(SealedFile, OfAnotherKindOrANewerVersionIsRefused) {
  write({1, 2, 3});
  EXPECT_THAT([&] { SealedReader(path, {"other", 2}); }, ThrowsMessage<InputError>(HasSubstr("not 'other'")));
  EXPECT_THAT([&] { SealedReader(path, {"test", 1}); }, ThrowsMessage<InputError>(HasSubstr("has format 2")));
}

TEST_F(SealedFile, AppearsOnlyWhenCommittedAndHasOneWriter) {
  std::ofstream(folder.path() / ".file.part") << "triga sealed 1\r\n" << std::string(5000, 'x');
  write({1, 2, 3});
  {
    SealedWriter unfinished(path, format);
    unfinished.append_value("step", 1.0);
    EXPECT_THAT([&] { SealedWriter(path, format); }, ThrowsMessage<Error>(HasSubstr("another run")));
    EXPECT_EQ(entries(), 2);
  }
  EXPECT_EQ(entries(), 1);
  EXPECT_EQ(SealedReader(path, format).value<double>("step"), 0.25);
}

TEST_F(SealedFile, ReplacesOnlyItsOwnKind) {
  const auto is_refused = ThrowsMessage<InputError>(HasSubstr("is not a Triga test file"));
  std::ofstream(path) << "notes";
  EXPECT_THAT([&] { write({1, 2, 3}); }, is_refused);
  EXPECT_THAT([&] { SealedWriter::check(path, format); }, is_refused);
  EXPECT_EQ(detail::read_file(path), "notes");

  fs::resize_file(path, 0);
  SealedWriter(path, {"other", 1}).commit();
  EXPECT_THAT([&] { write({1, 2, 3}); }, is_refused);

  fs::resize_file(path, 20);
  write({1, 2, 3});
  write({1, 2, 3, 4});
  EXPECT_EQ(SealedReader(path, format).bytes("numbers"), 16);
}

TEST_F(SealedFile, LeavesAForeignFileWithItsTemporaryName) {
  std::ofstream(folder.path() / ".file.part") << "notes";
  write({1, 2, 3});
  EXPECT_EQ(detail::read_file(folder.path() / ".file.part"), "notes");
  EXPECT_EQ(entries(), 2);
}

TEST_F(SealedFile, IsWrittenThroughALink) {
  fs::create_symlink("target", path);
  write({1, 2, 3});
  EXPECT_TRUE(fs::is_symlink(path));
  EXPECT_EQ(sealed_kind_of(folder.path() / "target"), "test");
}

}  // namespace
}  // namespace triga
