#include "runtime/options.hpp"

#include <gtest/gtest.h>

#include "runtime/error.hpp"

namespace triga {
namespace {

TEST(Sizes, AreReadInPowersOf1024HoweverTheyAreSpelt) {
  EXPECT_EQ(parse_bytes("4096"), 4096);
  EXPECT_EQ(parse_bytes("4k"), 4096);
  EXPECT_EQ(parse_bytes("512M"), 512 << 20);
  EXPECT_EQ(parse_bytes("512 MB"), 512 << 20);
  EXPECT_EQ(parse_bytes("1.5GiB"), 3 << 29);
  for (const char* text : {"", "M", "0", "-1G", "12X", "1GG", "nan", "1e30T"}) {
    EXPECT_THROW(parse_bytes(text), InputError) << text;
  }
}

}  // namespace
}  // namespace triga
