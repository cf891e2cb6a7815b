#include "runtime/machine/page_migration.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include "runtime/engine/storage.hpp"

namespace triga::detail {
namespace {

constexpr int first_domain = 0;
constexpr int second_domain = 1;

TEST(PageMigration, FollowsAHomeAndNotThoseWhoReadFromAfar) {
  PageMigration tile;
  EXPECT_FALSE(tile.is_due(&second_domain, &first_domain));
  EXPECT_TRUE(tile.is_due(&first_domain, &first_domain));
  for (int use = 0; use < 10; ++use) EXPECT_FALSE(tile.is_due(&second_domain, &first_domain));
  EXPECT_FALSE(tile.is_due(&first_domain, &first_domain));
  EXPECT_TRUE(tile.is_due(&second_domain, &second_domain));
}

TEST(PageMigration, MovesABufferWithoutAHomeOnceToItsSteadyUser) {
  PageMigration buffer;
  for (int use = 0; use < 10; ++use)
    EXPECT_FALSE(buffer.is_due(use % 2 == 0 ? &first_domain : &second_domain, nullptr));
  int moves = 0;
  for (int use = 0; use < 10; ++use) moves += buffer.is_due(&first_domain, nullptr) ? 1 : 0;
  EXPECT_EQ(moves, 1);
  for (int use = 0; use < 10; ++use) EXPECT_FALSE(buffer.is_due(&second_domain, nullptr));
}

TEST(PageMigration, FindsTouchedPagesAndTouchesNoOthers) {
  const auto page = sysconf(_SC_PAGESIZE);
  const auto memory = allocate_resident(8 * page);
  for (const int index : {0, 3, 4}) memory.get()[index * page] = std::byte{7};
  const PageCounts all = fetch_pages(memory.get(), 8 * page);
  if (all.local + all.remote == 0) GTEST_SKIP() << "this system forbids move_pages";
  EXPECT_EQ(all.local + all.remote, 3);
  // A page that it shares with a neighbour is left alone.
  const PageCounts inner = fetch_pages(memory.get() + 1, 8 * page - 1);
  EXPECT_EQ(inner.local + inner.remote, 2);
  EXPECT_EQ(memory.get()[3 * page], std::byte{7});
}

}  // namespace
}  // namespace triga::detail
