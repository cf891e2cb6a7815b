// What the bundle's `run` holds Triga against: the GPU's own rates, and answers that need no BLAS.

#include <fmt/core.h>

#include <cstdio>
#include <exception>
#include <string_view>
#include <vector>

#include "apps/formats/text/text.hpp"
#include "runtime/error.hpp"
#include "tools/check/reference/reference.hpp"

namespace triga::reference {
namespace {

void perform(const std::vector<std::string_view>& words) {
  const std::int64_t size = words.size() > 1 ? formats::parse_count(words[1]).value_or(0) : 0;
  const auto is = [&](std::string_view name, std::size_t count, std::int64_t largest) {
    return words.size() == count && words[0] == name && size > 0 && size <= largest;
  };
  constexpr std::int64_t largest_edge = 1 << 20;
  constexpr std::int64_t largest_array = largest_edge * largest_edge;
  if (is("copy", 2, largest_array)) {
    fmt::print("{:.0f}\n", 1e-6 * copy_bandwidth(size));
  } else if (is("cublas", 2, largest_edge)) {
    fmt::print("{:.0f}\n", 1e-6 * cublas_rate(size));
  } else if (is("product", 3, largest_edge)) {
    require_example_product(size, words[2]);
  } else if (is("ones", 3, largest_array)) {
    require_ones(size, words[2]);
  } else {
    throw InputError(
        "usage: triga-reference copy BYTES | cublas N | product N FILE | ones N FILE\n"
        "The first two print MB/s and MFLOPS, and the others check the answers of gemm's and solve's "
        "examples.");
  }
}

}  // namespace
}  // namespace triga::reference

int main(int count, char** words) {
  try {
    triga::reference::perform({words + 1, words + count});
    return 0;
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    std::fputc('\n', stderr);
    return dynamic_cast<const triga::InputError*>(&error) != nullptr ? 2 : 1;
  }
}
