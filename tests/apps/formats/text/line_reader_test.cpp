#include "apps/formats/text/line_reader.hpp"
#include "apps/formats/text/text.hpp"
#include "tests/apps/formats/test_files.hpp"

namespace triga::formats {
namespace {

using test::gzip;
using test::input_error_of;
using test::xz;
using testing::ElementsAre;
using testing::HasSubstr;

class Lines : public test::FolderTest {
 protected:
  /// Each as `number:text`.
  std::vector<std::string> lines_of(const std::string& bytes) const {
    std::vector<std::string> lines;
    LineReader reader(write("file", bytes));
    while (reader.next())
      lines.push_back(std::to_string(reader.line_number()) + ":" + std::string(reader.line()));
    return lines;
  }
  [[nodiscard]] std::string error_of(const std::string& bytes) const {
    return input_error_of([&] { lines_of(bytes); });
  }
};

TEST_F(Lines, EveryLineEndingEncodingAndCompressionGivesTheSameLines) {
  const std::string plain = "a b\n\nc\n";
  const std::vector<char16_t> wide{0xfeff, 'a', ' ', 'b', '\r', '\n', '\r', '\n', 'c'};
  const std::vector<char32_t> wider(wide.begin(), wide.end());
  for (const std::string& bytes :
       {plain, std::string("a b\r\n\r\nc\r\n"), std::string("a b\r\rc"), std::string("\ta b \n \nc  \n\n"),
        "\xef\xbb\xbf" + plain, test::bytes_of(wide), test::bytes_of(wide, true), gzip(plain), xz(plain),
        gzip("a b\n") + gzip("\nc\n") + std::string(9, '\0'), xz("a b\n") + xz("\nc\n"),
        gzip(test::bytes_of(wide)), test::bytes_of(wide).substr(2), test::bytes_of(wider, true)}) {
    EXPECT_THAT(lines_of(bytes), ElementsAre("1:a b", "3:c")) << quote(bytes);
  }
}

TEST_F(Lines, LineEndsAndCharactersMayStraddleTheBuffer) {
  std::string narrow;
  std::vector<char16_t> wide{0xfeff};
  for (int line = 0; line < 140'000; ++line) {
    narrow += "x\r\n";
    wide.insert(wide.end(), {0xd83d, 0xde00, '\n'});
  }
  EXPECT_EQ(lines_of(narrow).back(), "140000:x");
  EXPECT_EQ(lines_of(test::bytes_of(wide)).back(), "140000:\xf0\x9f\x98\x80");
  EXPECT_THAT(lines_of(std::string(700'000, 'x') + "\ny"),
              ElementsAre("1:" + std::string(700'000, 'x'), "2:y"));
}

TEST_F(Lines, AByteOrderMarkAloneIsAnEmptyFile) {
  for (const char* bytes : {"", "\xef\xbb\xbf", "\xff\xfe", "\xfe\xff"})
    EXPECT_THAT(lines_of(bytes), ElementsAre());
  EXPECT_THAT(lines_of("a"), ElementsAre("1:a"));
}

TEST_F(Lines, DamagedUtf16IsRefusedAtItsLine) {
  EXPECT_THAT(error_of(test::bytes_of<char16_t>({0xfeff, 'a', '\n', 0xde00, 'b'})),
              HasSubstr("file:2: is damaged UTF-16"));
  EXPECT_THAT(error_of(test::bytes_of<char16_t>({0xfeff, 'a', 0xd83d})),
              HasSubstr("file:1: is damaged UTF-16"));
}

TEST_F(Lines, ANoBreakSpaceIsABlank) {
  EXPECT_THAT(lines_of("\xc2\xa0x\xc2\xa0y\n"), ElementsAre("1:x  y"));
}

TEST_F(Lines, WhatIsNotTextIsRefused) {
  EXPECT_THAT(error_of(std::string("a\nb\0c", 5)), HasSubstr("file:2: expected text, found binary data"));
  EXPECT_THAT(error_of(std::string("\xff\xfe\x61\0\x62", 5)), HasSubstr("damaged UTF-16"));
  EXPECT_THAT(error_of("BZh91AY&SY"), HasSubstr("bzip2"));
  EXPECT_THAT(input_error_of([&] { const LineReader reader(path("")); }), HasSubstr("is a directory"));
  EXPECT_THAT(input_error_of([&] { const LineReader reader(path("absent")); }),
              HasSubstr("absent: cannot open"));
}

}  // namespace
}  // namespace triga::formats
