#pragma once

#include <nlohmann/json.hpp>

#include "runtime/error.hpp"
#include "runtime/io/files.hpp"
#include "runtime/io/json_text.hpp"

namespace triga::perfmodels {

using detail::read_json;

}  // namespace triga::perfmodels
