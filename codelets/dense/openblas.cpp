#include "codelets/dense/openblas.hpp"

#include <cblas.h>
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <sstream>
#include <string>

#include "runtime/machine/address_space.hpp"

namespace triga::dense {
namespace {

SharedLibrary load_for_one_thread(const std::string& file) {
  SharedLibrary loaded({file}, "OpenBLAS");
  TRIGA_FIND(loaded, openblas_set_num_threads)(1);
  return loaded;
}

}  // namespace

const SharedLibrary& openblas() {
  static const SharedLibrary library = [] {
    if (const auto space = AddressSpace::measure()) space->require(blas_library_bytes, "loading OpenBLAS");
    return load_for_one_thread(openblas_file);
  }();
  return library;
}

int openblas_callers() {
  // It has twice this many buffers, and at least 50, but its own idle threads may hold half of them.
  constexpr int least = 25;
  const std::string key = "MAX_THREADS=";
  const std::string config = TRIGA_FIND(openblas(), openblas_get_config)();
  int threads = 0;
  if (const auto found = config.find(key); found != config.npos)
    std::istringstream(config.substr(found + key.size())) >> threads;
  return std::max(least, threads);
}

std::optional<SharedLibrary> copy_openblas() {
  // The loader would recognise the same file under any name, so the copy is a file in memory.
  Dl_info original{};
  if (dladdr(openblas().find<void>("openblas_get_config"), &original) == 0) return std::nullopt;
  // It stays open, so that the next copy gets another name.
  const int descriptor = memfd_create("openblas", MFD_CLOEXEC);
  if (descriptor < 0) return std::nullopt;
  const std::string path = "/proc/self/fd/" + std::to_string(descriptor);
  std::ofstream content(path, std::ios::binary);
  content << std::ifstream(original.dli_fname, std::ios::binary).rdbuf();
  content.close();
  // In a program that links OpenBLAS, the copy would otherwise take its buffers from that one.
  const int scope = dlsym(RTLD_DEFAULT, "blas_memory_alloc") != nullptr ? RTLD_DEEPBIND : RTLD_LOCAL;
  if (content && dlopen(path.c_str(), RTLD_LAZY | scope) != nullptr) return load_for_one_thread(path);
  close(descriptor);
  return std::nullopt;
}

}  // namespace triga::dense
