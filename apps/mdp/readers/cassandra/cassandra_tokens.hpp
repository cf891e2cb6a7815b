#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "apps/formats/text/line_reader.hpp"

namespace triga::mdp {

/// The words and colons of a Cassandra file, where line breaks mean nothing.
class CassandraTokens {
 public:
  explicit CassandraTokens(const std::filesystem::path& path);

  /// Empty at the end of the file. It lasts until `advance`.
  [[nodiscard]] std::string_view current() const { return peek(0); }
  [[nodiscard]] std::int64_t line() const { return window_[first_].line; }
  void advance();
  /// Advances if the current token is `word`, in any case.
  bool accept(std::string_view word);
  void expect_colon();
  /// Whether a list of names ends here. Looking ahead to the colon lets a state be called `start` or `R`.
  [[nodiscard]] bool at_statement_or_end() const;

  [[noreturn]] void fail(std::string_view cause) const { fail_at(line(), cause); }
  [[noreturn]] void fail_at(std::int64_t line_number, std::string_view cause) const;
  [[noreturn]] void fail_expecting(std::string_view what) const;

 private:
  struct Token {
    std::string text;
    std::int64_t line = 0;
  };

  [[nodiscard]] std::string_view peek(std::size_t ahead) const {
    return window_[(first_ + ahead) % window_.size()].text;
  }

  formats::LineReader lines_;
  std::string_view rest_;
  std::array<Token, 4> window_;
  std::size_t first_ = 0;
};

}  // namespace triga::mdp
