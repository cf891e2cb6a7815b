#include "apps/mdp/readers/cassandra/cassandra_statements.hpp"

#include <fmt/core.h>

#include <array>

#include "apps/formats/text/text.hpp"
#include "apps/mdp/readers/model_checks.hpp"

namespace triga::mdp {
namespace {

class StatementReader {
 public:
  StatementReader(CassandraTokens& tokens, const CassandraPreamble& preamble,
                  const std::function<void(RuleKind, const Rule&)>& receive)
      : tokens_(tokens), preamble_(preamble), receive_(receive) {}

  void read_statement() {
    read_keyword();
    fields_.fill(Rule::any);
    std::size_t given = 0;
    tokens_.expect_colon();
    do {
      fields_[given] = take_field(*dimensions_[given], latest_[given]);
    } while (++given < field_count_ && tokens_.accept(":"));
    // Some MDP files give rewards an observation field all the same.
    if (kind_ == RuleKind::reward && !preamble_.is_pomdp() && tokens_.accept(":")) {
      if (!tokens_.accept("*") && !tokens_.accept("0"))
        tokens_.fail_expecting("'*', as there are no observations");
    }

    const std::size_t open_fields = field_count_ - given;
    if (open_fields > 2) tokens_.fail_expecting("':' and a state");
    if (open_fields == 0) return read_value(true);
    if (kind_ != RuleKind::reward && read_named_rows(open_fields == 2)) return;
    emit(0);
    if (open_fields == 1) return read_row();
    for (fields_[given] = 0; fields_[given] < dimensions_[given]->count; ++fields_[given]) read_row();
  }

 private:
  void read_keyword() {
    line_ = tokens_.line();
    dimensions_ = {&preamble_.actions, &preamble_.states, &preamble_.states, &preamble_.observations};
    field_count_ = 3;
    if (tokens_.accept("t")) {
      kind_ = RuleKind::transition;
    } else if (tokens_.accept("r")) {
      kind_ = RuleKind::reward;
      if (preamble_.is_pomdp()) field_count_ = 4;
    } else if (tokens_.accept("o")) {
      if (!preamble_.is_pomdp()) tokens_.fail_at(line_, "an O: statement needs 'observations:' before it");
      kind_ = RuleKind::observation;
      dimensions_[2] = &preamble_.observations;
    } else if (formats::parse_number(tokens_.current())) {
      tokens_.fail_expecting("T:, O: or R:, as the statement before has all its numbers");
    } else {
      tokens_.fail_expecting("T:, O: or R:, which follow all other statements");
    }
  }

  std::int32_t take_field(const Dimension& dimension, std::int32_t& latest) {
    if (tokens_.accept("*")) return Rule::any;
    if (tokens_.current().empty()) tokens_.fail_expecting(fmt::format("the {}", dimension.noun));
    const auto index = dimension.find(tokens_.current(), latest);
    if (!index) tokens_.fail(dimension.describe_unknown(tokens_.current()));
    tokens_.advance();
    return latest = *index;
  }

  bool read_named_rows(bool is_matrix) {
    if (tokens_.accept("uniform")) {
      emit(1.0 / dimensions_[2]->count);
    } else if (kind_ == RuleKind::transition && tokens_.accept("reset")) {
      fields_[2] = Rule::reset;
      emit(1);
    } else if (is_matrix && dimensions_[2]->count == preamble_.states.count && tokens_.accept("identity")) {
      emit(0);
      fields_[2] = Rule::diagonal;
      emit(1);
    } else {
      return false;
    }
    return true;
  }

  void read_row() {
    const std::size_t last = field_count_ - 1;
    for (fields_[last] = 0; fields_[last] < dimensions_[last]->count; ++fields_[last]) read_value(false);
  }

  void read_value(bool keep_zero) {
    const auto value = formats::parse_number(tokens_.current());
    if (kind_ == RuleKind::reward) {
      if (!value || !std::isfinite(*value)) tokens_.fail_expecting("a reward, as a finite number");
    } else {
      if (!value) tokens_.fail_expecting("a probability");
      if (!is_probability(*value)) tokens_.fail(describe_bad_probability(*value));
    }
    line_ = tokens_.line();
    if (keep_zero || *value != 0) emit(*value);
    tokens_.advance();
  }

  void emit(double value) {
    receive_(kind_, {fields_[0], fields_[1], fields_[2], fields_[3], value, ++order_, line_});
  }

  CassandraTokens& tokens_;
  const CassandraPreamble& preamble_;
  const std::function<void(RuleKind, const Rule&)>& receive_;
  std::int64_t order_ = 0;

  RuleKind kind_ = RuleKind::transition;
  std::size_t field_count_ = 0;
  std::array<const Dimension*, 4> dimensions_{};
  std::array<std::int32_t, 4> fields_{};
  /// What each field last named.
  std::array<std::int32_t, 4> latest_{};
  std::int64_t line_ = 0;
};

}  // namespace

void read_statements(CassandraTokens& tokens, const CassandraPreamble& preamble,
                     const std::function<void(RuleKind, const Rule&)>& receive) {
  StatementReader reader(tokens, preamble, receive);
  while (!tokens.current().empty()) reader.read_statement();
}

}  // namespace triga::mdp
