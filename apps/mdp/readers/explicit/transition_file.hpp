#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "apps/formats/text/line_reader.hpp"
#include "apps/mdp/readers/explicit/explicit_header.hpp"
#include "apps/mdp/readers/name_table.hpp"
#include "apps/mdp/readers/text_choice.hpp"

namespace triga::mdp {

/// Reads a PRISM or Storm `.tra` choice by choice.
class TransitionFile {
 public:
  TransitionFile(const std::filesystem::path& path, bool checks_names);

  [[nodiscard]] const ExplicitHeader& header() const { return header_; }
  /// Those met so far.
  [[nodiscard]] const std::vector<std::string>& action_names() const { return actions_.names(); }
  /// The next valid choice, or null at the end, where the header's counts are checked.
  TextChoice* next();

 private:
  /// Moves on a line, and reads which choice it belongs to.
  void start_line();
  void check_order() const;
  void read_transition();
  void read_row();
  void read_action_name();
  void refuse_repeated_successors();

  formats::LineReader lines_;
  ExplicitHeader header_;
  bool checks_names_;
  NameTable actions_;
  TextChoice choice_;
  std::int64_t choices_ = 0;
  std::int64_t transitions_ = 0;
  std::vector<std::int32_t> sorted_successors_;

  bool has_line_ = false;
  /// The line holds a whole choice, as `source probability:successor ...`.
  bool line_is_row_ = false;
  std::int32_t line_state_ = 0;
  std::int64_t line_choice_ = 0;
  std::string_view rest_;
};

}  // namespace triga::mdp
