#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace triga::formats {

constexpr bool is_blank(char character) {
  return static_cast<unsigned char>(character) <= ' ';
}

constexpr bool is_digit(char character) {
  return '0' <= character && character <= '9';
}

constexpr std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

/// Removes the first word from `text`, with the blanks around it, and returns it.
constexpr std::string_view take_word(std::string_view& text) {
  const char* const end = text.data() + text.size();
  const char* next = text.data();
  while (next != end && is_blank(*next)) ++next;
  const char* const start = next;
  while (next != end && !is_blank(*next)) ++next;
  const std::string_view word(start, next);
  while (next != end && is_blank(*next)) ++next;
  text = std::string_view(next, end);
  return word;
}

/// Removes `text` up to and including `separator`, or else all of it, and returns what came before, trimmed.
std::string_view take_until(std::string_view& text, char separator);

constexpr bool is_any_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

int count_words(std::string_view text);

std::string to_lower(std::string_view text);

/// A decimal, a fraction such as `2/5`, `inf` or `nan`, that fills all of `word`.
std::optional<double> parse_number(std::string_view word);

/// The rare cases of `parse_count`, with -1 for no count.
std::int64_t parse_unusual_count(std::string_view word);

/// A whole number from 0 up that fills all of `word`. `3.0` and `3e0`, as `numpy.savetxt` writes, count too.
inline std::optional<std::int64_t> parse_count(std::string_view word) {
  // Short runs of digits are most of a model file, and cannot overflow.
  constexpr std::size_t max_safe_digits = 18;
  std::int64_t count = 0;
  std::size_t digits = 0;
  for (; digits < word.size() && digits < max_safe_digits && is_digit(word[digits]); ++digits) {
    count = 10 * count + (word[digits] - '0');
  }
  if (word.empty() || digits < word.size()) count = parse_unusual_count(word);
  if (count < 0) return std::nullopt;
  return count;
}

/// Text from a file, made fit for a message: quoted, short and free of control characters.
std::string quote(std::string_view text);

/// The first few `names`, each through `quote`, with commas between.
std::string quote_list(std::span<const std::string> names);

}  // namespace triga::formats
