#include "tests/apps/mdp/readers/reader_test.hpp"

namespace triga::mdp {
namespace {

class RecordingSink final : public ModelSink {
 public:
  RecordingSink(int rank, int ranks) : rank_(rank), ranks_(ranks) {}

  IndexRange begin(const ModelShape& shape) override {
    // An absurd header must not get this far.
    if (shape.states > 10'000'000) throw Error("the sink was begun with an unchecked header");
    EXPECT_EQ(result_.shape.states, 0) << "begun twice";
    result_.shape = shape;
    kept_ = {shape.states * rank_ / ranks_, shape.states * (rank_ + 1) / ranks_};
    for (std::int64_t row = 0; row < kept_.size() * shape.dense_actions; ++row) {
      result_.rows.push_back({kept_.begin + row / shape.dense_actions});
    }
    return kept_;
  }

  void add_choice(std::int64_t state, const Choice& choice) override {
    const std::int64_t last = result_.rows.empty() ? kept_.begin - 1 : result_.rows.back().state;
    ASSERT_TRUE(kept_.contains(state) && (state == last || state == last + 1)) << state;
    Row row{state, {}, choice.reward};
    for (std::size_t entry = 0; entry < choice.successors.size(); ++entry) {
      EXPECT_GT(choice.probabilities[entry], 0);
      row.successors[choice.successors[entry]] += choice.probabilities[entry];
    }
    result_.rows.push_back(std::move(row));
    names_.push_back(choice.name);
  }

  void add_block(const DenseBlock& block) override {
    ASSERT_TRUE(kept_.contains(block.states.begin) && kept_.contains(block.states.end - 1));
    for (std::int64_t action = 0; action < block.actions.size(); ++action) {
      for (std::int64_t state = 0; state < block.states.size(); ++state) {
        Row& row = result_.rows.at((block.states.begin + state - kept_.begin) * result_.shape.dense_actions +
                                   block.actions.begin + action);
        for (std::int64_t successor = 0; successor < block.successors.size(); ++successor) {
          const double probability =
              block.probabilities[action * block.strides[0] + state * block.strides[1] +
                                  successor * block.strides[2]];
          if (probability != 0)
            row.successors[static_cast<std::int32_t>(block.successors.begin + successor)] += probability;
          ++dense_elements_;
        }
      }
    }
  }

  void set_rewards(std::span<const double> rewards) override {
    ASSERT_EQ(rewards.size(), result_.rows.size());
    EXPECT_EQ(dense_elements_, std::ssize(rewards) * result_.shape.states);
    for (std::size_t row = 0; row < rewards.size(); ++row) result_.rows[row].reward = rewards[row];
  }

  Recording finish(ModelInfo info) {
    EXPECT_EQ(result_.rows.empty() ? kept_.begin : result_.rows.back().state + 1, kept_.end);
    for (const std::int32_t name : names_)
      result_.names.push_back(name == unnamed ? "" : info.action_names.at(name));
    result_.info = std::move(info);
    return std::move(result_);
  }

 private:
  int rank_;
  int ranks_;
  IndexRange kept_;
  Recording result_;
  std::vector<std::int32_t> names_;
  std::int64_t dense_elements_ = 0;
};

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Row& row) {
  return stream << row.state << " -> " << testing::PrintToString(row.successors) << " earning " << row.reward;
}

Recording record(const ReadOptions& options, int rank, int ranks) {
  RecordingSink sink(rank, ranks);
  return sink.finish(read_model(options, sink));
}

std::string petsc_matrix(int columns, const std::vector<std::map<std::int32_t, double>>& rows, bool wide) {
  std::vector<std::int64_t> integers{1211216, std::ssize(rows), columns, 0};
  std::vector<double> values;
  for (const auto& row : rows) integers.push_back(std::ssize(row));
  for (const auto& row : rows) {
    for (const auto& [column, value] : row) {
      integers.push_back(column);
      values.push_back(value);
    }
  }
  integers[3] = std::ssize(values);
  const std::vector<std::int32_t> narrow(integers.begin(), integers.end());
  return (wide ? test::bytes_of(integers, true) : test::bytes_of(narrow, true)) +
         test::bytes_of(values, true);
}

Recording ReaderTest::read(const std::string& name, ReadOptions options) const {
  options.path = path(name);
  return record(options);
}

std::string ReaderTest::error_of(const std::string& name, const ReadOptions& options) const {
  return test::input_error_of([&] { return read(name, options); });
}

void ReaderTest::expect_errors(const std::string& name, const Arrays& cases,
                               const ReadOptions& options) const {
  expect_companion_errors(name, name, cases, options);
}

void ReaderTest::expect_companion_errors(const std::string& model, const std::string& name,
                                         const Arrays& cases, const ReadOptions& options) const {
  for (const auto& [text, message] : cases) {
    write(name, text);
    EXPECT_THAT(error_of(model, options), testing::HasSubstr(message)) << text;
  }
  std::filesystem::remove(path(name));
}

}  // namespace triga::mdp
