#include "runtime/fingerprint.hpp"

#include <gtest/gtest.h>

namespace triga {
namespace {

TEST(Fingerprint, SaysWhatDiffers) {
  const auto make = [](double discount, std::uint64_t model) {
    return Fingerprint().add("discount", discount).add("title", "").add_checksum("model", model);
  };
  const Fingerprint stored(make(0.9, 1).text());
  EXPECT_EQ(make(0.9, 1).difference_of(stored), std::nullopt);
  EXPECT_EQ(make(0.9000000000000001, 2).difference_of(stored), "its discount is 0.9, not 0.9000000000000001");
  EXPECT_EQ(make(0.9, 2).difference_of(stored), "it differs in the model");
  EXPECT_EQ(make(0.9, 1).add("horizon", 3).difference_of(stored), "its horizon is unset, not 3");
}

}  // namespace
}  // namespace triga
