#include "apps/formats/numpy/npz_writer.hpp"
#include "apps/formats/numpy/npz_reader.hpp"
#include "tests/apps/formats/test_files.hpp"

namespace triga::formats {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

using NpzOutput = test::FolderTest;

TEST_F(NpzOutput, AnNpzReadsBackAndHoldsNoClockTime) {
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

}  // namespace
}  // namespace triga::formats
