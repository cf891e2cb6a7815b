#include "apps/formats/mesh/vtk.hpp"
#include <cstring>
#include "tests/apps/formats/test_files.hpp"

namespace triga::formats {
namespace {

using testing::HasSubstr;

using VtkOutput = test::FolderTest;

/// The bytes of the array `name`, found as a reader would find them.
std::string vtu_array(const std::string& file, const std::string& name) {
  const std::size_t offset = std::stoul(file.substr(file.find("offset=", file.find("Name=\"" + name)) + 8));
  const std::size_t start = file.find("\n_") + 2 + offset;
  std::uint64_t bytes = 0;
  std::memcpy(&bytes, &file[start], sizeof bytes);
  return file.substr(start + sizeof bytes, bytes);
}

TEST_F(VtkOutput, VtuArraysComeInPiecesAndInAnyOrder) {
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
  writer.append_cells(std::vector<std::int32_t>{1, 3, 2});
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

TEST_F(VtkOutput, AnIncompleteVtuIsNotCommitted) {
  io::OutputFile file(path("out.vtu"));
  EXPECT_THROW(VtuWriter(file, {.points = 1}).finish(), Error);
  EXPECT_FALSE(std::filesystem::exists(path("out.vtu")));
}

TEST_F(VtkOutput, VtkCollectionsNameTheirFiles) {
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
