#pragma once

#include <cstdint>
#include <vector>

#include "apps/mdp/readers/cassandra/cassandra_preamble.hpp"
#include "runtime/support/index_range.hpp"

namespace triga::mdp {

/// A first pass over a Cassandra file's statements. It checks their syntax and the size of the model that
/// they expand to, and learns how the rules spread over the states.
class CassandraSurvey {
 public:
  CassandraSurvey(CassandraTokens& tokens, const CassandraPreamble& preamble);

  /// At most this many, since rules may overwrite each other.
  [[nodiscard]] std::int64_t transitions() const { return static_cast<std::int64_t>(transitions_); }
  /// Any statement may overwrite any other, so a state's rules are all held at once. This splits `kept` into
  /// runs of states whose rules take little memory.
  [[nodiscard]] std::vector<IndexRange> split(IndexRange kept) const;

 private:
  void check_size(const CassandraTokens& tokens, const CassandraPreamble& preamble) const;

  std::int64_t states_per_bucket_;
  std::vector<std::int64_t> rules_per_bucket_;
  std::int64_t rules_ = 0;
  /// Counted in floating point, as an absurd header overflows any integer.
  double transitions_ = 0;
  double observations_ = 0;
  /// Probabilities that are set to 0 one by one.
  double zeros_ = 0;
  /// Rewards for a single observation, on average over the successors.
  double observed_rewards_ = 0;
};

}  // namespace triga::mdp
