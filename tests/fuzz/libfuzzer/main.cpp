#include <cstdint>
#include <cstdlib>

#include "tests/fuzz/targets.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* const target = std::getenv("TRIGA_FUZZ_TARGET");
  triga::fuzz::accepts(target != nullptr ? target : "", {reinterpret_cast<const char*>(data), size});
  return 0;
}
