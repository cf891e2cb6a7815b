#include "apps/formats/streams/byte_stream.hpp"
#include "tests/apps/formats/test_files.hpp"

namespace triga::formats {
namespace {

using test::gzip;
using test::input_error_of;
using test::xz;
using testing::HasSubstr;

class Streams : public test::FolderTest {
 protected:
  [[nodiscard]] std::string error_of(const std::string& bytes) const {
    return input_error_of([&] { read_start(write("file", bytes), 100); });
  }
};

TEST_F(Streams, AnArchiveCutAnywhereOrCorruptedIsAnError) {
  for (std::string packed : {gzip("some text\n"), xz("some text\n")}) {
    for (std::size_t size = 6; size < packed.size(); ++size) {
      EXPECT_THAT(error_of(packed.substr(0, size)), HasSubstr("archive is cut off")) << size;
    }
    packed[packed.size() - 6] ^= 1;
    EXPECT_THAT(error_of(packed), HasSubstr("archive is corrupt"));
  }
}

TEST_F(Streams, ContentIsMeasuredAfterDecompression) {
  const auto file = write("file", gzip(std::string(100'000, 'x')));
  EXPECT_TRUE(holds_at_least(file, 100'000));
  EXPECT_FALSE(holds_at_least(file, 100'001));
}

}  // namespace
}  // namespace triga::formats
