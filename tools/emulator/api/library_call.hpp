// How the emulated cuBLAS puts its work on a stream of the emulated runtime.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <vector>

namespace triga::emulator {

struct LibraryCall {
  struct Operand {
    const void* start;
    std::size_t bytes;
  };

  const char* name;
  double flops;
  /// They are checked when the stream gets there.
  std::vector<Operand> operands;
  /// Is told where the host finds each operand.
  std::function<void(const std::vector<void*>&)> work;
};

extern "C" cudaError_t triga_emulator_enqueue(cudaStream_t stream, const LibraryCall& call);

}  // namespace triga::emulator
