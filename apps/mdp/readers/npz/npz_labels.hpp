#pragma once

#include <cstdint>

#include "apps/formats/numpy/npz_reader.hpp"
#include "apps/mdp/readers/read_model.hpp"

namespace triga::mdp {

/// Sets `info`'s start and labelled states from the arrays `label_NAME` or `NAME`, or else from a `.lab`
/// file.
void read_npz_labels(const formats::NpzReader& archive, const ReadOptions& options, std::int64_t states,
                     ModelInfo& info);

}  // namespace triga::mdp
