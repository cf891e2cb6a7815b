#include "apps/mdp/write_solution.hpp"

#include <fmt/core.h>

#include "apps/formats/numpy/npz_writer.hpp"
#include "apps/formats/result_path.hpp"
#include "apps/formats/text/csv_writer.hpp"
#include "runtime/all_reduce.hpp"

#include <algorithm>
#include <array>

namespace triga::mdp {
namespace {

std::string_view action_name(std::int32_t name, const ModelInfo& info) {
  return name == unnamed ? std::string_view() : info.action_names.at(name);
}

/// The solution of all states.
struct Whole {
  std::vector<double> values;
  std::vector<std::int32_t> policy;
  std::vector<std::string_view> action_names;
  /// One step after the other.
  std::vector<std::int32_t> policy_per_step;
  std::int64_t steps = 0;
};

Whole gather(const Solution& solution, const ModelInfo& info, bool per_step, Ranks& ranks) {
  Whole whole{ranks.gather<double>(solution.values), ranks.gather<std::int32_t>(solution.policy)};
  for (const std::int32_t name : ranks.gather<std::int32_t>(solution.action_names)) {
    whole.action_names.push_back(action_name(name, info));
  }
  if (!per_step) return whole;
  whole.steps = std::ssize(solution.policy_per_step);
  auto& steps = whole.policy_per_step;
  for (const auto& share : solution.policy_per_step) {
    const auto step = ranks.gather<std::int32_t>(share);
    steps.insert(steps.end(), step.begin(), step.end());
  }
  return whole;
}

/// With a column for each state. `rows` hold this rank's `states`.
template <class T>
formats::DistributedArray array_of_rows(std::span<const std::vector<T>> rows,
                                        const std::vector<IndexRange>& shares, IndexRange states) {
  // With one row, each rank's share is a stretch of the file.
  const int along = rows.size() == 1 ? 0 : 1;
  triga::Box whole = triga::Box::of({std::ssize(rows), 1, 1});
  whole[along].end = shares.back().end;
  formats::DistributedArray array =
      formats::array_of_function(whole.shape(), sizeof(T), [=](const triga::Box& box) {
        std::vector<T> values;
        const IndexRange steps = along == 0 ? IndexRange{0, 1} : box[0];
        for (std::int64_t row = steps.begin; row < steps.end; ++row) {
          const auto first = rows[row].begin() + (box[along].begin - states.begin);
          values.insert(values.end(), first, first + box[along].size());
        }
        return values;
      });
  array.share_of = [whole, along, &shares](int rank) {
    triga::Box share = whole;
    share[along] = shares[rank];
    return share;
  };
  return array;
}

/// Collective. In code points, of the names that the policy has.
std::size_t widest_action_name(const Solution& solution, const ModelInfo& info, Ranks& ranks) {
  std::vector<char> is_used(info.action_names.size());
  for (const std::int32_t name : solution.action_names) {
    if (name != unnamed) is_used.at(name) = 1;
  }
  std::size_t width = 0;
  for (std::size_t name = 0; name < is_used.size(); ++name) {
    if (is_used[name] != 0) width = std::max(width, formats::count_code_points(info.action_names[name]));
  }
  return max_over(ranks, width);
}

void write_archive(Runtime& runtime, std::optional<io::OutputFile>& file, const Solution& solution,
                   const ModelInfo& info, bool per_step) {
  Ranks& ranks = runtime.ranks();
  const std::vector<IndexRange> shares = ranks.from_each(solution.states);
  const std::int64_t states = shares.back().end;
  const auto values = array_of_rows(std::span(&solution.values, 1), shares, solution.states);
  const auto policy = per_step ? std::span(solution.policy_per_step) : std::span(&solution.policy, 1);
  formats::NpzWriter archive;
  archive.add("values", values, "f8", std::array{states});
  archive.add("policy", array_of_rows(policy, shares, solution.states), "i4",
              std::span<const std::int64_t>(std::array{std::ssize(policy), states}).last(per_step ? 2 : 1));
  if (!info.state_names.empty()) {
    std::size_t width = 0;
    for (const std::string& name : info.state_names)
      width = std::max(width, formats::count_code_points(name));
    archive.add_text("state_names", states, width,
                     [&](std::int64_t state) -> std::string_view { return info.state_names[state]; });
  }
  if (ranks.any(!solution.action_names.empty())) {
    const auto name_at = [&](std::int64_t state) {
      return action_name(solution.action_names[state - solution.states.begin], info);
    };
    archive.add_text("action_names", states, widest_action_name(solution, info, ranks), name_at,
                     values.share_of);
  }
  archive.write(runtime, file);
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
    for (std::int64_t step = 0; step < whole.steps; ++step) {
      table.integer(whole.policy_per_step[step * states + state]);
    }
    table.end_row();
  }
  table.finish();
}

}  // namespace

SolutionFile::SolutionFile(const std::filesystem::path& path, Ranks& ranks) {
  is_table_ =
      formats::require_extension(path, {".npz", ".csv"}, "a solution is written as .npz or .csv") == ".csv";
  formats::open_on_first_rank(file_, path, ranks);
}

void SolutionFile::write(Runtime& runtime, const Solution& solution, const ModelInfo& info, bool per_step) {
  runtime.ranks().together([&] {
    if (!is_table_) return write_archive(runtime, file_, solution, info, per_step);
    const Whole whole = gather(solution, info, per_step, runtime.ranks());
    if (file_) write_table(*file_, whole, info);
  });
}

}  // namespace triga::mdp
