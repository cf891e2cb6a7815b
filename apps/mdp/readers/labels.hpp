#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "apps/mdp/readers/label_formula.hpp"
#include "apps/mdp/readers/name_table.hpp"
#include "apps/mdp/readers/read_model.hpp"

namespace triga::mdp {

/// Collects the states of the labels that matter: `init`, and those asked for.
class Labels {
 public:
  explicit Labels(const ReadOptions& options) : options_(options), formula_(options.label.value_or("")) {}

  void declare(std::string_view name) { declared_.add(name); }
  [[nodiscard]] bool is_declared(std::string_view name) const { return declared_.find(name).has_value(); }
  [[nodiscard]] bool matters(std::string_view name) const {
    return name == "init" || name == options_.label || formula_.names(name);
  }
  /// Drops the states that carry `name` so far.
  void forget(std::string_view name);
  void mark(std::string_view name, std::int32_t state);

  /// Reads the PRISM or Storm `.lab` that the options name, or else the one beside the model, if there is
  /// one.
  void read_companion(std::int64_t states, ModelInfo& info);

  /// Sets `info`'s start and labelled states. An unknown label is an `InputError`; if there are no labels at
  /// all, it ends with `where_looked`.
  void apply(ModelInfo& info, std::int64_t states, std::string_view where_looked);

 private:
  const ReadOptions& options_;
  NameTable declared_;
  LabelFormula formula_;
  std::map<std::string, std::vector<std::int32_t>> states_;
};

/// For `Labels::apply`.
std::string describe_label_file(const ReadOptions& options);

}  // namespace triga::mdp
