#include "apps/hydro/toml_nesting.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "runtime/error.hpp"

namespace triga::hydro {
namespace {

constexpr int most_brackets = 16;
constexpr int most_key_dots = 256;

/// The last character of the string that opens at `at`, or the end of the text.
std::size_t end_of_string(std::string_view toml, std::size_t at) {
  const char mark = toml[at];
  const std::string closing(toml.substr(at, 3) == std::string(3, mark) ? 3 : 1, mark);
  for (at += closing.size(); at < toml.size() && !toml.substr(at).starts_with(closing); ++at) {
    if (mark == '"' && toml[at] == '\\') ++at;
  }
  // A long string may itself end with one or two quotes.
  return closing.size() == 1 ? at : std::min(toml.find_first_not_of(mark, at), toml.size()) - 1;
}

}  // namespace

void limit_nesting(std::string_view toml, const std::string& source) {
  int brackets = 0;
  int key_dots = 0;
  // These are in a key or in a number, as the next mark will show.
  int dots = 0;
  bool is_in_value = false;
  for (std::size_t at = 0; at < toml.size(); ++at) {
    const char next = toml[at];
    if (next == '"' || next == '\'') at = end_of_string(toml, at);
    if (next == '#') at = std::min(toml.find('\n', at), toml.size()) - 1;
    if (next == '.') ++dots;
    if (next == '[' || next == '{') ++brackets;
    if ((next == ']' || next == '}') && brackets > 0) --brackets;
    if (next == '=' || (next == ']' && !is_in_value)) key_dots += std::exchange(dots, 0);
    if (next == ',' || next == '\n') dots = 0;
    is_in_value = next == '=' || (is_in_value && (next != '\n' || brackets > 0));
    if (brackets <= most_brackets && key_dots + dots <= most_key_dots) continue;
    throw InputError(fmt::format("{}:{}: {}", source, 1 + std::ranges::count(toml.substr(0, at), '\n'),
                                 brackets > most_brackets
                                     ? fmt::format("brackets are nested more than {} deep", most_brackets)
                                     : fmt::format("the keys have more than {} dots in all", most_key_dots)));
  }
}

}  // namespace triga::hydro
