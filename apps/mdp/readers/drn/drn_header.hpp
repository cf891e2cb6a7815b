#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "apps/formats/text/line_reader.hpp"

namespace triga::mdp {

struct DrnHeader {
  bool is_pomdp = false;
  std::int64_t states = 0;
  std::optional<std::int64_t> choices;
  /// A single reward model may have no name, and then is not listed.
  std::vector<std::string> reward_names;
  /// The text that each `$name` stands for.
  std::map<std::string, std::string, std::less<>> placeholders;
};

/// Leaves `lines` on `@model`. The counts are within what the file can hold.
DrnHeader read_drn_header(formats::LineReader& lines);

}  // namespace triga::mdp
