#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>

#include "apps/formats/text/line_reader.hpp"
#include "apps/mdp/readers/explicit/explicit_header.hpp"

namespace triga::mdp {

/// The entries of a reward file. PRISM's have a header, which is checked; Storm's have none.
class RewardLines {
 public:
  enum class Kind { state, transition };

  RewardLines(const std::filesystem::path& path, Kind kind, const ExplicitHeader& model);

  /// The next entry's text, or nothing at the end of the file.
  std::optional<std::string_view> next();
  [[nodiscard]] const formats::LineReader& lines() const { return lines_; }

 private:
  void read_header(bool has_choices, const ExplicitHeader& model);

  formats::LineReader lines_;
  bool holds_unread_entry_ = true;
  std::optional<std::int64_t> promised_entries_;
  std::int64_t entries_ = 0;
};

}  // namespace triga::mdp
