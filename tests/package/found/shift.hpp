#pragma once

#include "runtime/kernel/language.hpp"
#include "weights.hpp"

TRIGA_FUNCTION void shift_cell(int item, TRIGA_UPDATE(double) next, TRIGA_READ(double) now, int first) {
  next[first + item] = doubled(now[first + item - 1]);
}
TRIGA_KERNEL(shift, shift_cell, .flops_per_item = 1);
