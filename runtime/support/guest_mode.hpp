#pragma once

namespace triga::detail {

/// Whether `start_as_guest` has been called.
bool is_guest();
void become_guest();

}  // namespace triga::detail
