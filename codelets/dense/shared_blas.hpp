#pragma once

// For a program that may use the same OpenBLAS itself.
namespace triga::dense {

/// While this lives, an OpenBLAS that was already loaded uses only the calling thread, as tasks need. Then it
/// gets its threads back.
class SingleThreadedBlas {
 public:
  SingleThreadedBlas();
  ~SingleThreadedBlas();
  SingleThreadedBlas(const SingleThreadedBlas&) = delete;
  SingleThreadedBlas& operator=(const SingleThreadedBlas&) = delete;

 private:
  void (*set_threads_)(int) = nullptr;
  int threads_ = 1;
};

/// Loads OpenBLAS now. If it is absent, the first task to need it says so.
void preload_blas();

}  // namespace triga::dense
