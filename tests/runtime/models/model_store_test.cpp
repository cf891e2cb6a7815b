#include "runtime/models/model_store.hpp"

#include <gtest/gtest.h>

#include <fstream>

#include "runtime/io/files.hpp"
#include "tests/runtime/models/test_work.hpp"

namespace triga::detail {
namespace {

void teach(const std::filesystem::path& folder, const char* codelet, double seconds) {
  ModelStore store(folder, "device", rates);
  store.model(codelet, "1").record(megabyte, seconds);
  store.save();
}

TEST(ModelStore, KeepsWhatSeveralJobsLearnForTheSameDeviceAndCode) {
  const TemporaryFolder folder(testing::TempDir());
  ModelStore slow_job(folder.path(), "device", rates);
  slow_job.model("first", "1").record(megabyte, 3);
  teach(folder.path(), "second", 5);
  slow_job.save();

  ModelStore later(folder.path(), "device", rates);
  EXPECT_DOUBLE_EQ(later.model("first", "1").predict(megabyte), 3);
  EXPECT_DOUBLE_EQ(later.model("second", "1").predict(megabyte), 5);
  EXPECT_EQ(later.model("second", "2").sample_count(), 0);
  EXPECT_EQ(ModelStore(folder.path(), "other", rates).model("first", "1").sample_count(), 0);
}

TEST(ModelStore, DistrustsAnUnknownFormatAndAFileThatIsCutOff) {
  const TemporaryFolder folder(testing::TempDir());
  const auto path = ModelStore(folder.path(), "device", rates).path();
  teach(folder.path(), "first", 7);
  std::string stored = read_file(path).value_or("");
  std::ofstream(path) << stored.substr(0, 60);
  EXPECT_EQ(ModelStore(folder.path(), "device", rates).model("first", "1").sample_count(), 0);
  std::ofstream(path) << stored.replace(stored.find(R"("format":2)"), 10, R"("format":1)");
  EXPECT_EQ(ModelStore(folder.path(), "device", rates).model("first", "1").sample_count(), 0);
}

TEST(ModelStore, KeepsStoredTimingsWhenItSavesAndNoticesAChangedDigit) {
  const TemporaryFolder folder(testing::TempDir());
  const auto path = ModelStore(folder.path(), "device", rates).path();
  teach(folder.path(), "first", 7);
  teach(folder.path(), "second", 5);
  EXPECT_DOUBLE_EQ(ModelStore(folder.path(), "device", rates).model("first", "1").predict(megabyte), 7);
  std::string stored = read_file(path).value_or("");
  std::ofstream(path) << stored.replace(stored.find("7e-06"), 1, "8");
  EXPECT_EQ(ModelStore(folder.path(), "device", rates).model("second", "1").sample_count(), 0);
}

TEST(ModelStore, OpensFormat2) {
  const TemporaryFolder folder(testing::TempDir());
  std::ofstream(ModelStore(folder.path(), "device", rates).path())
      << R"({"checksum":"703327450a04f17c","codelets":{"first":{"timings":[[[19,0],[7e-06]]],"version":"1"}},"device":"device","format":2})";
  EXPECT_DOUBLE_EQ(ModelStore(folder.path(), "device", rates).model("first", "1").predict(megabyte), 7);
}

}  // namespace
}  // namespace triga::detail
