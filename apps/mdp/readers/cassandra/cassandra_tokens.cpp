#include "apps/mdp/readers/cassandra/cassandra_tokens.hpp"

#include <fmt/core.h>

#include "apps/formats/text/text.hpp"

namespace triga::mdp {

CassandraTokens::CassandraTokens(const std::filesystem::path& path) : lines_(path) {
  for (std::size_t count = 0; count < window_.size(); ++count) advance();
}

void CassandraTokens::advance() {
  if (rest_.empty() && lines_.next_without_comment('#')) rest_ = lines_.line();
  std::size_t length = rest_.empty() ? 0 : 1;
  if (!rest_.starts_with(':')) {
    while (length < rest_.size() && rest_[length] != ':' && !formats::is_blank(rest_[length])) ++length;
  }
  Token& last = window_[first_];
  last.text = rest_.substr(0, length);
  last.line = lines_.line_number();
  rest_ = formats::trim(rest_.substr(length));
  first_ = (first_ + 1) % window_.size();
}

bool CassandraTokens::accept(std::string_view word) {
  if (current().size() != word.size() || (current() != word && formats::to_lower(current()) != word))
    return false;
  advance();
  return true;
}

void CassandraTokens::expect_colon() {
  if (!accept(":")) fail_expecting("':'");
}

bool CassandraTokens::at_statement_or_end() const {
  if (current().empty() || peek(1) == ":") return true;
  if (peek(2) != ":" || formats::to_lower(current()) != "start") return false;
  const std::string second = formats::to_lower(peek(1));
  return second == "include" || second == "exclude";
}

void CassandraTokens::fail_at(std::int64_t line_number, std::string_view cause) const {
  lines_.fail_at(line_number, cause);
}

void CassandraTokens::fail_expecting(std::string_view what) const {
  fail(fmt::format("expected {}, found {}", what,
                   current().empty() ? "the end of the file" : formats::quote(current())));
}

}  // namespace triga::mdp
