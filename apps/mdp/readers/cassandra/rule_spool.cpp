#include "apps/mdp/readers/cassandra/rule_spool.hpp"

#include "runtime/error.hpp"

namespace triga::mdp {
namespace {

constexpr std::size_t rules_per_write = 1024;

std::span<char> bytes_of(std::vector<Rule>& rules) {
  return {reinterpret_cast<char*>(rules.data()), rules.size() * sizeof(Rule)};
}

}  // namespace

void RuleSpool::add(const Rule& rule) {
  rules_.push_back(rule);
  if (file_ && rules_.size() == rules_per_write) flush();
}

std::vector<Rule> RuleSpool::take() {
  if (file_) {
    flush();
    rules_.resize(file_->size() / sizeof(Rule));
    if (file_->read_at(0, bytes_of(rules_)) != bytes_of(rules_).size())
      throw Error(file_->name() + ": has shrunk");
    file_.reset();
  }
  return std::move(rules_);
}

void RuleSpool::flush() {
  file_->append(bytes_of(rules_));
  rules_.clear();
}

}  // namespace triga::mdp
