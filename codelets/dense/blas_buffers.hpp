#pragma once

#include <cblas.h>

namespace triga::dense {

struct BlasRoutines {
  decltype(&cblas_dgemm) dgemm;
  decltype(&cblas_sgemm) sgemm;
  decltype(&cblas_dgemv) dgemv;
  decltype(&cblas_dsyrk) dsyrk;
  decltype(&cblas_dtrsm) dtrsm;
};

/// Call OpenBLAS through one of these. It needs a large buffer for each thread that is inside it, and has
/// only so many; so the workers of a large node are spread over several copies of the library.
///
/// It also tries for ever if `ulimit` refuses a buffer. Under such a limit the buffers that fit are mapped
/// once, and callers take turns with them. Throws `Error` if none fits.
class BlasBuffer {
 public:
  struct Pool;

  BlasBuffer();
  ~BlasBuffer();
  BlasBuffer(const BlasBuffer&) = delete;
  BlasBuffer& operator=(const BlasBuffer&) = delete;

  const BlasRoutines* operator->() const { return routines_; }

 private:
  const BlasRoutines* routines_ = nullptr;
  /// Null unless callers take turns.
  Pool* lender_ = nullptr;
};

}  // namespace triga::dense
