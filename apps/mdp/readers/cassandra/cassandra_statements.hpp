#pragma once

#include <cstdint>
#include <functional>

#include "apps/mdp/readers/cassandra/cassandra_preamble.hpp"

namespace triga::mdp {

/// Sets the cells that it matches to one value. Every form of `T`, `O` and `R` statement comes down to these.
struct Rule {
  /// The file's `*`.
  static constexpr std::int32_t any = -1;
  /// As a column: the whole row becomes the start distribution.
  static constexpr std::int32_t reset = -2;
  /// As a column: the one that has the row's index.
  static constexpr std::int32_t diagonal = -3;

  std::int32_t action = any;
  /// In `O`, the state that was reached.
  std::int32_t state = any;
  /// The successor; in `O`, the observation.
  std::int32_t column = any;
  /// Only in `R`.
  std::int32_t observation = any;
  double value = 0;
  /// A later rule overwrites an earlier one.
  std::int64_t order = 0;
  std::int64_t line = 0;
};

enum class RuleKind { transition, observation, reward };

/// Reads the rest of the file. A row or matrix gives one rule that clears it, and one for each nonzero.
void read_statements(CassandraTokens& tokens, const CassandraPreamble& preamble,
                     const std::function<void(RuleKind, const Rule&)>& receive);

}  // namespace triga::mdp
