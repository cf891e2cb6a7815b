#pragma once

#include "apps/mdp/readers/read_model.hpp"

namespace triga::mdp {

/// One reader per format, each with the contract of `read_model`.
ModelInfo read_explicit_model(const ReadOptions& options, ModelSink& sink);
ModelInfo read_drn_model(const ReadOptions& options, ModelSink& sink);
ModelInfo read_cassandra_model(const ReadOptions& options, ModelSink& sink);
ModelInfo read_petsc_model(const ReadOptions& options, ModelSink& sink);
ModelInfo read_npz_model(const ReadOptions& options, ModelSink& sink);

inline constexpr const char* pomdp_note =
    "the model is a POMDP, solved as if its state could be seen: the value only bounds the POMDP's";

}  // namespace triga::mdp
