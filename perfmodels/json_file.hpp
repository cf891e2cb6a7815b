#pragma once

#include <nlohmann/json.hpp>

#include "runtime/detail/files.hpp"
#include "runtime/detail/json_text.hpp"
#include "runtime/error.hpp"

namespace triga::perfmodels {

using detail::read_json;

}  // namespace triga::perfmodels
