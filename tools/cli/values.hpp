#pragma once

#include <algorithm>
#include <filesystem>
#include <span>
#include <string_view>
#include <utility>

#include "runtime/support/index_range.hpp"
#include "tools/cli/flags.hpp"

// Lists, ranges, choices and paths on the command line. They throw `InputError`, as `parse_into` does.

namespace triga::cli {

/// Without the blanks around each item. An empty list has one empty item.
std::vector<std::string> split_at_commas(std::string_view list);

/// `BEGIN:END`, counted from 0. A missing end is -1.
IndexRange parse_range(const std::string& text);

/// The first and last of each item in a list such as `1-10,15`, counted from 1.
std::vector<std::pair<std::int32_t, std::int32_t>> parse_counted_ranges(std::string_view list);

/// The enumerator whose place among `names` has `name`, which must be one of them.
template <class Choice>
Choice choice_of(std::span<const std::string_view> names, const std::string& name) {
  return static_cast<Choice>(std::ranges::find(names, name) - names.begin());
}

}  // namespace triga::cli
