# The kernels that test_emulator.py runs. The emulator needs only their PTX.
add_executable(emulator-self-test self_test.cu)
target_compile_options(emulator-self-test PRIVATE --fmad=false "$<$<BOOL:${TRIGA_WERROR}>:-Werror=all-warnings>")
set_target_properties(emulator-self-test PROPERTIES CUDA_ARCHITECTURES 75-virtual
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
