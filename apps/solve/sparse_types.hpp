#pragma once

#include "apps/sparse/options.hpp"
#include "apps/sparse/sparse_matrix.hpp"

namespace triga::solve {

/// This solver's interface is made of the shared matrix, options and errors, so it offers their names.
using namespace sparse;

}  // namespace triga::solve
