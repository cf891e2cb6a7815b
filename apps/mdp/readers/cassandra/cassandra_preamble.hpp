#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "apps/mdp/readers/cassandra/cassandra_tokens.hpp"
#include "apps/mdp/readers/name_table.hpp"

namespace triga::mdp {

/// The states, actions or observations of a Cassandra model.
struct Dimension {
  std::string_view noun;
  std::int32_t count = 0;
  /// Empty if the file gave only the count.
  NameTable names;
  std::int64_t line = 0;

  /// By name, or else by index. Files mostly go in order, so the name is first sought at `near` and after it.
  [[nodiscard]] std::optional<std::int32_t> find(std::string_view word, std::int32_t near = 0) const;
  /// Why `find` gave nothing.
  [[nodiscard]] std::string describe_unknown(std::string_view word) const;
  /// Such as `state 3` or `state 'left'`.
  [[nodiscard]] std::string describe(std::int32_t index) const;
};

/// A `start` statement, unresolved because it may come before the states.
struct StartStatement {
  enum class Kind { absent, plain, include, exclude };

  Kind kind = Kind::absent;
  std::vector<std::string> words;
  std::int64_t line = 0;
};

struct CassandraPreamble {
  std::optional<double> discount;
  bool holds_costs = false;
  Dimension states{"state"};
  Dimension actions{"action"};
  Dimension observations{"observation"};
  StartStatement start;

  [[nodiscard]] bool is_pomdp() const { return observations.count > 0; }
};

/// Leaves `tokens` on the first `T`, `O` or `R`.
CassandraPreamble read_preamble(CassandraTokens& tokens, bool checks_names);

using Distribution = std::vector<std::pair<std::int32_t, double>>;

/// Ascending, without zeros. With no `start`, an MDP starts in state 0 and a POMDP anywhere.
Distribution resolve_start(const CassandraPreamble& preamble, const CassandraTokens& tokens);

}  // namespace triga::mdp
