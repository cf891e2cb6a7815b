#pragma once

#include "runtime/kernel/language.hpp"

TRIGA_FUNCTION double doubled(double value) {
  return 2 * value;
}
