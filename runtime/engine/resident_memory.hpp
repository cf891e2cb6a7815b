#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace triga::detail {

/// Zeroed main memory that is never evicted.
std::shared_ptr<std::byte> allocate_resident(std::int64_t bytes);

}  // namespace triga::detail
