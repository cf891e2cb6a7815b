// Finds the PTX among the images that nvcc puts into a program.
#pragma once

#include <string>

namespace triga::emulator {

/// `wrapper` is what the program gave to __cudaRegisterFatBinary.
std::string ptx_of(const void* wrapper);

}  // namespace triga::emulator
