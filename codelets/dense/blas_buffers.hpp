#pragma once

namespace triga::dense {

/// Hold one while calling OpenBLAS. It maps a large buffer for each thread that is inside it, and tries for
/// ever if `ulimit` refuses that. So under such a limit the buffers that fit are mapped once, and callers
/// take turns with them. Throws `Error` if none fits.
class BlasBuffer {
 public:
  BlasBuffer();
  ~BlasBuffer();
  BlasBuffer(const BlasBuffer&) = delete;
  BlasBuffer& operator=(const BlasBuffer&) = delete;
};

}  // namespace triga::dense
