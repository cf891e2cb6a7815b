#include "apps/mdp/write_solution.hpp"

#include <fmt/core.h>

#include "apps/formats/numpy/npz_writer.hpp"
#include "apps/formats/result_path.hpp"
#include "apps/formats/text/csv_writer.hpp"

namespace triga::mdp {
namespace {

/// The solution of all states.
struct Whole {
  std::vector<double> values;
  std::vector<std::int32_t> policy;
  std::vector<std::string_view> action_names;
  /// One step after the other.
  std::optional<std::vector<std::int32_t>> policy_per_step;
  std::int64_t steps = 0;
};

Whole gather(const Solution& solution, const ModelInfo& info, bool per_step, Ranks& ranks) {
  Whole whole{ranks.gather<double>(solution.values), ranks.gather<std::int32_t>(solution.policy)};
  for (const std::int32_t name : ranks.gather<std::int32_t>(solution.action_names)) {
    whole.action_names.push_back(name == unnamed ? std::string_view() : info.action_names.at(name));
  }
  if (!per_step) return whole;
  whole.steps = std::ssize(solution.policy_per_step);
  auto& steps = whole.policy_per_step.emplace();
  for (const auto& share : solution.policy_per_step) {
    const auto step = ranks.gather<std::int32_t>(share);
    steps.insert(steps.end(), step.begin(), step.end());
  }
  return whole;
}

void write_arrays(io::OutputFile& file, const Whole& whole, const ModelInfo& info) {
  const std::vector<std::string_view> state_names(info.state_names.begin(), info.state_names.end());
  formats::NpzWriter arrays(file);
  arrays.add("values", std::span(whole.values));
  if (whole.policy_per_step) {
    arrays.add("policy", std::span(*whole.policy_per_step), {whole.steps, std::ssize(whole.values)});
  } else {
    arrays.add("policy", std::span(whole.policy));
  }
  if (!state_names.empty()) arrays.add("state_names", std::span(state_names));
  if (!whole.action_names.empty()) arrays.add("action_names", std::span(whole.action_names));
  arrays.finish();
}

void write_table(io::OutputFile& file, const Whole& whole, const ModelInfo& info) {
  formats::CsvWriter table(file);
  table.text("state").text("value").text("action");
  if (!info.state_names.empty()) table.text("state_name");
  if (!whole.action_names.empty()) table.text("action_name");
  for (std::int64_t step = 0; step < whole.steps; ++step) table.text(fmt::format("action_at_{}", step));
  table.end_row();

  const std::int64_t states = std::ssize(whole.values);
  for (std::int64_t state = 0; state < states; ++state) {
    table.integer(state).number(whole.values[state]).integer(whole.policy[state]);
    if (!info.state_names.empty()) table.text(info.state_names[state]);
    if (!whole.action_names.empty()) table.text(whole.action_names[state]);
    for (std::int64_t step = 0; whole.policy_per_step && step < whole.steps; ++step) {
      table.integer((*whole.policy_per_step)[step * states + state]);
    }
    table.end_row();
  }
  table.finish();
}

}  // namespace

SolutionFile::SolutionFile(const std::filesystem::path& path, Ranks& ranks) : ranks_(ranks) {
  is_table_ =
      formats::require_extension(path, {".npz", ".csv"}, "a solution is written as .npz or .csv") == ".csv";
  formats::open_on_first_rank(file_, path, ranks);
}

void SolutionFile::write(const Solution& solution, const ModelInfo& info, bool per_step) {
  ranks_.together([&] {
    const Whole whole = gather(solution, info, per_step, ranks_);
    if (file_) (is_table_ ? write_table : write_arrays)(*file_, whole, info);
  });
}

}  // namespace triga::mdp
