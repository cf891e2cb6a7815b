#include <cstdint>
#include <cstdlib>

#include "runtime/engine/memory_limit.hpp"
#include "runtime/error.hpp"
#include "tests/fuzz/targets.hpp"

/// The real one needs MPI. Here the machine has as much memory as the fuzzer allows.
void triga::require_memory(double bytes, const std::string& what, const Runtime* /*runtime*/) {
  if (bytes > 256 << 20) throw InputError(what + " would need too much memory");
}

/// UDUNITS-2 leaks a word of a unit that it cannot parse.
extern "C" const char* __lsan_default_suppressions() {
  return "leak:libudunits2";
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* const target = std::getenv("TRIGA_FUZZ_TARGET");
  triga::fuzz::accepts(target != nullptr ? target : "", {reinterpret_cast<const char*>(data), size});
  return 0;
}
