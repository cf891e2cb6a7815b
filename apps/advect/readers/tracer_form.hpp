#pragma once

#include "apps/advect/readers/read_problem.hpp"
#include "apps/formats/netcdf/netcdf_reader.hpp"

namespace triga::advect {

/// The attributes by which a tracer in Triga's output tells a later run how to go on.
inline constexpr const char* form_attribute = "triga_form";
inline constexpr const char* inflow_attribute = "triga_inflow";
inline constexpr const char* steady_record_attribute = "triga_steady_record";

inline constexpr const char* release_long_name = "released tracer";

/// As `--form` spells it.
const char* name_of(Form form);

/// Gives `tracer` the attributes of `stored`, and the form and inflow that follow from them. Throws
/// `InputError` if they leave the form open, and `options` does not set it.
void describe_tracer(Tracer& tracer, const formats::NetcdfReader::Variable& stored,
                     const ReadOptions& options);

}  // namespace triga::advect
