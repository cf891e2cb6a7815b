#include "apps/formats/numpy/npz_writer.hpp"
#include "apps/formats/numpy/npz_reader.hpp"
#include "tests/apps/formats/test_files.hpp"

namespace triga::formats {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

using NpzOutput = test::FolderTest;

TEST_F(NpzOutput, AnNpzReadsBackAndHoldsNoClockTime) {
  const std::vector<std::int64_t> policy{1, 2, 3, 4, 5, 6};
  const std::vector<std::string_view> names{"go", "s\xc3\xbc\x64", "\xff"};
  Runtime runtime({.devices = {DeviceKind::cpu}});
  std::optional<io::OutputFile> file(path("out.npz"));
  NpzWriter writer;
  writer.add("policy", policy, {2, 3});
  writer.add("none", std::span<const double>());
  writer.add_text("names", 3, count_code_points(names[1]), [&](std::int64_t index) { return names[index]; });
  EXPECT_THROW(writer.add("misshapen", policy, {4}), Error);
  writer.write(runtime, file);

  const NpzReader reader(path("out.npz"));
  EXPECT_THAT(reader.names(), ElementsAre("policy", "none", "names"));
  EXPECT_THAT(reader.array("policy").shape(), ElementsAre(2, 3));
  std::vector<std::int64_t> read_back(6);
  reader.array("policy").read(0, read_back);
  EXPECT_EQ(read_back, policy);
  EXPECT_EQ(reader.array("none").size(), 0);
  EXPECT_THAT(content("out.npz"), HasSubstr("'<U3'"));
  EXPECT_THAT(content("out.npz"),
              HasSubstr(test::bytes_of<char32_t>({'g', 'o', 0, 's', 0xfc, 'd', 0xfffd, 0, 0})));
  EXPECT_EQ(content("out.npz").substr(10, 4), std::string("\0\0\x21\0", 4)) << "midnight on 1 January 1980";
}

TEST_F(NpzOutput, LibzipReadsTheHeadersOfMembersBeyondFourGigabytes) {
  // The large member is a hole in the file.
  const std::string small = test::npy("<f8", "(1,)", test::bytes_of<double>({2.5}));
  const ZipEntry large{"large.npy", 0, std::int64_t{5} << 30};
  const ZipEntry last{
      "last.npy", std::ssize(zip_local_header(large)) + large.bytes, std::ssize(small),
      static_cast<std::uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(small.data()), small.size()))};
  const io::File file = io::File::create(path("out.npz"), "out.npz");
  const std::string member = zip_local_header(last) + small;
  file.write_at(0, zip_local_header(large));
  file.write_at(last.offset,
                member + zip_directory(std::array{large, last}, last.offset + std::ssize(member)));

  double value = 0;
  NpzReader(path("out.npz")).array("last").read(0, std::span(&value, 1));
  EXPECT_EQ(value, 2.5);
  zip_t* archive = zip_open(path("out.npz").c_str(), ZIP_RDONLY | ZIP_CHECKCONS, nullptr);
  ASSERT_NE(archive, nullptr);
  zip_stat_t status{};
  zip_stat(archive, "large.npy", 0, &status);
  EXPECT_EQ(status.size, large.bytes);
  zip_discard(archive);
}

}  // namespace
}  // namespace triga::formats
