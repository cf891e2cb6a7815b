#pragma once

#include <cstdint>
#include <vector>

#include "apps/formats/text/line_reader.hpp"
#include "apps/mdp/model_sink.hpp"

namespace triga::mdp {

/// A choice as it is gathered from lines of text, with any explicit zeros still in it.
struct TextChoice {
  std::int32_t state = -1;
  /// Within its state.
  std::int64_t index = 0;
  std::int64_t first_line = 0;
  std::int32_t name = unnamed;
  std::vector<std::int32_t> successors;
  std::vector<double> probabilities;

  void add(std::int32_t successor, double probability) {
    successors.push_back(successor);
    probabilities.push_back(probability);
  }
  /// Empties the row and keeps its memory.
  void restart(std::int32_t new_state, std::int64_t new_index, std::int64_t line);
  /// Fails at `first_line` unless the probabilities sum to 1.
  void check_sum(const formats::LineReader& lines) const;
  /// Drops the zeros and hands the choice over. `weighted` is the part of `reward` that the probabilities
  /// have weighted, and `correction` what normalising other rows adds to that part.
  void pass_to(ModelSink& sink, double reward, double weighted = 0, double correction = 0);
};

/// Gives the states for which a file has no choice a self-loop, as PRISM and Storm do.
class DeadEnds {
 public:
  /// Counts `state`, and passes its loop on if it is among the `kept`.
  void add(std::int32_t state, double state_reward, IndexRange kept, ModelSink& sink);
  /// Tells the user of them, since they may be the sign of a damaged file.
  void add_note(ModelInfo& info) const;

 private:
  std::int64_t count_ = 0;
  std::int32_t first_ = 0;
};

}  // namespace triga::mdp
