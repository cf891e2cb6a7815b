#include "apps/mdp/readers/npz/npz_labels.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "apps/formats/numpy/npy_header.hpp"
#include "apps/formats/text/text.hpp"
#include "apps/mdp/readers/labels.hpp"
#include "apps/mdp/readers/model_checks.hpp"

namespace triga::mdp {
namespace {

constexpr std::string_view label_prefix = "label_";

/// Zeros and ones for every state are a mask too, unless they could be distinct indices.
bool is_mask(const formats::NumberArray& array, const std::vector<std::int32_t>& values,
             std::int64_t states) {
  if (array.type().kind == formats::NumberType::Kind::boolean) return true;
  const auto zeros = std::ranges::count(values, 0);
  const auto ones = std::ranges::count(values, 1);
  if (states == 2 && array.size() == 2 && zeros == 1 && ones == 1)
    array.fail("may be a mask of one state or a list of both; save a mask with the type bool");
  return array.size() == states && zeros + ones == states && (zeros > 1 || ones > 1 || ones == states);
}

void mark_states(formats::NumberArray array, std::string_view label, std::int64_t states, Labels& labels) {
  const auto long_dimensions =
      std::ranges::count_if(array.shape(), [](std::int64_t extent) { return extent > 1; });
  const bool is_boolean = array.type().kind == formats::NumberType::Kind::boolean;
  if (long_dimensions > 1 || array.size() > states + unchecked_count ||
      (is_boolean && array.size() != states)) {
    array.fail(fmt::format("has the shape {}, but a label is a mask of {} states or a list of their indices",
                           formats::format_shape(array.shape()), states));
  }
  std::vector<std::int32_t> values(array.size());
  array.read(0, values);
  const bool holds_mask = is_mask(array, values, states);
  labels.declare(label);
  labels.forget(label);
  for (std::size_t index = 0; index < values.size(); ++index) {
    if (holds_mask) {
      if (values[index] != 0) labels.mark(label, static_cast<std::int32_t>(index));
    } else if (values[index] >= 0 && values[index] < states) {
      labels.mark(label, values[index]);
    } else {
      array.fail(fmt::format("element {}: {}", index, describe_bad_index("state", values[index], states)));
    }
  }
}

}  // namespace

void read_npz_labels(const formats::NpzReader& archive, const ReadOptions& options, std::int64_t states,
                     ModelInfo& info) {
  Labels labels(options);
  labels.read_companion(states, info);
  for (const std::string& name : archive.names()) {
    const bool has_prefix = name.starts_with(label_prefix);
    const std::string label = has_prefix && !labels.matters(name) ? name.substr(label_prefix.size()) : name;
    const bool counts =
        labels.matters(label) && (has_prefix || !archive.contains(std::string(label_prefix) + name));
    if (counts && labels.is_declared(label)) {
      if (options.label_file) continue;
      info.notes.push_back(
          fmt::format("the array {} overrides that label of the .lab file", formats::quote(name)));
    }
    if (has_prefix) labels.declare(label);
    if (counts) mark_states(archive.array(name), label, states, labels);
  }
  labels.apply(info, states,
               fmt::format("{}, and among the arrays {}", describe_label_file(options),
                           formats::quote_list(archive.names())));
}

}  // namespace triga::mdp
