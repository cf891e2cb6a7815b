#pragma once

#include <cstdint>

#include "apps/formats/text/line_reader.hpp"

namespace triga::mdp {

/// What the first line of a `.tra` says, or for Storm, what a pass over the file finds.
struct ExplicitHeader {
  bool is_storm = false;
  /// A Markov chain's lines have no choice column.
  bool is_chain = false;
  std::int64_t states = 0;
  /// Given only by PRISM's MDPs.
  std::int64_t choices = 0;
  std::int64_t transitions = 0;
};

/// Leaves `lines` on the header. The counts are within what the file can hold.
ExplicitHeader read_explicit_header(formats::LineReader& lines);

}  // namespace triga::mdp
