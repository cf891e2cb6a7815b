#pragma once

#include "runtime/kernel/language.hpp"

namespace triga::detail {

/// Packs the entries that another rank reads.
TRIGA_FUNCTION void pick_entry(int item, TRIGA_READ(double) share, TRIGA_READ(int) wanted,
                               TRIGA_WRITE(double) message) {
  message[item] = share[wanted[item]];
}
TRIGA_KERNEL(gather_pick, pick_entry);

}  // namespace triga::detail
