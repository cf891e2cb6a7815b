#include "apps/formats/text/text.hpp"
#include "tests/apps/formats/test_files.hpp"

namespace triga::formats {
namespace {

TEST(Words, NumbersMustFillTheWord) {
  EXPECT_EQ(parse_number(".5"), 0.5);
  EXPECT_EQ(parse_number("+5.6E-6"), 5.6e-6);
  EXPECT_EQ(parse_number("-2/5"), -0.4);
  for (const char* word : {"", "0,5", "1/0", "1/", "1.5x", "+-1", "0x10"})
    EXPECT_FALSE(parse_number(word)) << word;
}

TEST(Words, CountsAreWholeAndNotNegative) {
  EXPECT_EQ(parse_count("12"), 12);
  EXPECT_EQ(parse_count("1.200000e+01"), 12);
  for (const char* word : {"", "-1", "1.5", "4/2", "nan", "99999999999999999999"})
    EXPECT_FALSE(parse_count(word)) << word;
}

TEST(Words, QuotedTextIsShortAndCannotSteerATerminal) {
  EXPECT_EQ(quote("a\x1b[2J\x9b\xc2\x9b s\xc3\xbc\x64"), "'a?[2J?? s\xc3\xbc\x64'");
  EXPECT_EQ(quote(std::string(1000, 'x')), "'" + std::string(48, 'x') + "...'");
}

}  // namespace
}  // namespace triga::formats
