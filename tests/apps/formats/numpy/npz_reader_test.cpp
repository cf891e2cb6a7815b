#include "apps/formats/numpy/npz_reader.hpp"
#include "tests/apps/formats/test_files.hpp"

namespace triga::formats {
namespace {

using test::bytes_of;
using test::input_error_of;
using test::npy;
using testing::ElementsAre;
using testing::HasSubstr;

template <typename Number = double>
std::vector<Number> read_all(const std::filesystem::path& file) {
  NumberArray array = NpzReader(file).array("a");
  std::vector<Number> values(array.size());
  array.read(0, values);
  return values;
}

class Npz : public test::FolderTest {
 protected:
  std::filesystem::path archive_of(const std::string& member, bool deflate = false) const {
    return write_npz("a.npz", {{"a", member}}, deflate);
  }
  [[nodiscard]] std::string error_of(const std::string& member) const {
    return input_error_of([&] { read_all(archive_of(member)); });
  }
};

TEST_F(Npz, EveryRealTypeReadsInEitherByteOrder) {
  for (const bool big : {false, true}) {
    const Arrays types{{"i1", bytes_of<std::int8_t>({3, -2}, big)},
                       {"i2", bytes_of<std::int16_t>({3, -2}, big)},
                       {"i4", bytes_of<std::int32_t>({3, -2}, big)},
                       {"i8", bytes_of<std::int64_t>({3, -2}, big)},
                       {"f2", bytes_of<std::uint16_t>({0x4200, 0xc000}, big)},
                       {"f4", bytes_of<float>({3, -2}, big)},
                       {"f8", bytes_of<double>({3, -2}, big)}};
    for (const auto& [type, data] : types) {
      const auto file = archive_of(npy((big ? ">" : "<") + type, "(2,)", data), big);
      EXPECT_THAT(read_all(file), ElementsAre(3, -2)) << type;
      EXPECT_THAT(read_all<std::int32_t>(file), ElementsAre(3, -2)) << type;
    }
  }
  EXPECT_THAT(read_all(archive_of(npy("|u1", "()", "\xff"))), ElementsAre(255));
  EXPECT_THAT(read_all(archive_of(npy("|b1", "(1L, 1L)", "\1"))), ElementsAre(1));
}

TEST_F(Npz, ValuesThatAreNoIndicesAreNotRounded) {
  for (const std::string& member : {npy("(2,)", {1, 2.5}), test::npy_indices({1, std::int64_t{1} << 32})}) {
    EXPECT_THAT(input_error_of([&] { read_all<std::int32_t>(archive_of(member)); }),
                HasSubstr("array a: element 1 is"));
  }
}

TEST_F(Npz, MembersCanBeReadInAnyOrder) {
  for (const bool deflate : {false, true}) {
    NumberArray array = NpzReader(archive_of(npy("(4,)", {0, 1, 2, 3}), deflate)).array("a");
    for (const int index : {2, 0, 3, 1}) {
      double value = -1;
      array.read(index, {&value, 1});
      EXPECT_EQ(value, index);
    }
  }
}

TEST_F(Npz, AnArchiveMayItselfBeCompressed) {
  archive_of(npy("(2,)", {1, 2}));
  EXPECT_THAT(read_all(write("a.npz.gz", test::gzip(content("a.npz")))), ElementsAre(1, 2));
}

TEST_F(Npz, ArraysOfOtherThingsAreRefusedWithAdvice) {
  EXPECT_THAT(error_of(npy("|O", "(2,)", "pickle")), HasSubstr("indptr, indices and data"));
  EXPECT_THAT(error_of(npy("<c16", "(1,)", std::string(16, '\0'))), HasSubstr("'<c16'"));
  EXPECT_THAT(error_of("not an array at all"), HasSubstr("is not a NumPy array"));
}

TEST_F(Npz, AShapeBeyondTheDataIsRefused) {
  for (const char* shape : {"(3,)", "(2000000000, 2000000000)", "(4294967296, 4294967296)"}) {
    EXPECT_THAT(error_of(npy(shape, {1, 2})), HasSubstr("there is data for 2 numbers"));
  }
  EXPECT_THAT(error_of(npy("(-1,)", {1, 2})), HasSubstr("extent '-1'"));
}

TEST_F(Npz, ADamagedArchiveIsRefused) {
  archive_of(npy("(2,)", {1, 2}));
  std::string bytes = content("a.npz");
  EXPECT_THAT(input_error_of([&] { read_all(write("cut.npz", bytes.substr(0, 100))); }),
              HasSubstr("is cut off"));
  bytes[bytes.find(bytes_of<double>({2}))] ^= 1;
  EXPECT_THAT(input_error_of([&] { read_all(write("flipped.npz", bytes)); }), HasSubstr("checksum is wrong"));
}

}  // namespace
}  // namespace triga::formats
