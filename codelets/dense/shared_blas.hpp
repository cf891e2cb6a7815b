#pragma once

// For a program that may use the same OpenBLAS itself.
namespace triga::dense {

/// While this lives, an OpenBLAS that was already loaded uses only the calling thread, as tasks need. Then it
/// gets its threads back.
class BlasLoan {
 public:
  BlasLoan();
  ~BlasLoan();
  BlasLoan(const BlasLoan&) = delete;
  BlasLoan& operator=(const BlasLoan&) = delete;

 private:
  void (*set_threads_)(int) = nullptr;
  int threads_ = 1;
};

/// Loads OpenBLAS now. If it is absent, the first task to need it says so.
void preload_blas();

}  // namespace triga::dense
