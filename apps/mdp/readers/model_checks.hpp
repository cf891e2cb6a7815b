#pragma once

#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>

#include "apps/formats/text/line_reader.hpp"
#include "apps/mdp/model_sink.hpp"

namespace triga::mdp {

/// A header may claim this many states or transitions before the file's size has to bear it out.
inline constexpr std::int64_t unchecked_count = 1'000'000;

/// The margin for rounding lets three times 0.33333 pass.
inline constexpr double max_row_sum_error = row_sum_tolerance + 1e-12;

/// False for NaN.
constexpr bool is_probability(double value) {
  return value >= 0 && value <= 1 + max_row_sum_error;
}

/// False for NaN.
inline bool is_one(double sum) {
  return std::abs(sum - 1) <= max_row_sum_error;
}

std::string describe_choice(std::int64_t state, std::int64_t action);
std::string describe_bad_probability(double value);
std::string describe_bad_sum(double sum);
std::string describe_bad_index(std::string_view what, std::int64_t index, std::int64_t count);

/// These read one word of the current line, or fail there.
std::int32_t parse_state(const formats::LineReader& lines, std::string_view word, std::int64_t states);
double parse_probability(const formats::LineReader& lines, std::string_view word);
double parse_reward(const formats::LineReader& lines, std::string_view word);

/// A name goes into the results, and nothing tells in which code page a byte that is not UTF-8 was meant.
std::string describe_bad_name(std::string_view name);
/// Returns `name`, or fails at the current line unless it is UTF-8.
std::string_view checked_name(const formats::LineReader& lines, std::string_view name);

/// Fails at the current line unless a model can have that many states.
void check_state_count(const formats::LineReader& lines, std::int64_t states);

/// Fails at the current line if the file is too short for `count` things that take `bytes_each` or more.
void check_file_can_hold(const formats::LineReader& lines, std::int64_t count, std::string_view things,
                         int bytes_each);

/// Fails at the current line unless the header's count is the one found.
void check_header_count(const formats::LineReader& lines, std::string_view things, std::int64_t promised,
                        std::int64_t found);

}  // namespace triga::mdp
