// Runs each file of cases/TARGET/ through its target. Those whose names start with "valid" must be accepted,
// and the others refused.

#include <fmt/core.h>

#include "runtime/io/files.hpp"
#include "tests/fuzz/targets.hpp"

int main(int count, char** words) {
  if (count != 2) return 2;
  int cases = 0;
  int failures = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(words[1])) {
    if (entry.is_directory()) continue;
    const std::filesystem::path& path = entry.path();
    ++cases;
    try {
      const bool is_accepted = triga::fuzz::accepts(path.parent_path().filename().string(),
                                                    triga::detail::read_file(path).value());
      if (is_accepted == path.filename().string().starts_with("valid")) continue;
      fmt::print("{}: was {}\n", path.string(), is_accepted ? "accepted" : "refused");
    } catch (const std::exception& fault) {
      fmt::print("{}: {}\n", path.string(), fault.what());
    }
    ++failures;
  }
  fmt::print("{} of {} cases failed\n", failures, cases);
  return cases > 0 && failures == 0 ? 0 : 1;
}
