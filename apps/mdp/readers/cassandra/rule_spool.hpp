#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "apps/mdp/readers/cassandra/cassandra_statements.hpp"
#include "runtime/io/file.hpp"

namespace triga::mdp {

/// Rules put aside until their states' turn comes.
class RuleSpool {
 public:
  /// Holds them in memory.
  RuleSpool() = default;
  /// Holds them in a scratch file, which messages call `name`.
  explicit RuleSpool(std::string name) : file_(io::File::scratch(std::move(name))) {}

  void add(const Rule& rule);
  /// Hands over all that were added. Call it once.
  std::vector<Rule> take();

 private:
  void flush();

  std::vector<Rule> rules_;
  std::optional<io::File> file_;
};

}  // namespace triga::mdp
