#pragma once

#include "apps/formats/matrix_market.hpp"
#include "apps/formats/numpy/number_array.hpp"
#include "apps/gemm/files/files.hpp"

// The readers and writers behind `open_matrix` and `create_sink`.

namespace triga::gemm {

/// A vector is taken as one column.
Matrix open_npy_matrix(const std::filesystem::path& path);
Matrix open_tiles(const std::filesystem::path& folder);
std::shared_ptr<Source> make_array_text_source(Workspace& workspace,
                                               const formats::MatrixMarketHeader& header);
std::shared_ptr<Source> make_coordinate_text_source(Workspace& workspace,
                                                    const formats::MatrixMarketHeader& header);

std::string npy_header_of(const Block& block, Precision precision, bool fortran_order);
/// Where a .tiles folder would go. Throws `InputError` if that would replace anything but such a folder.
std::filesystem::path tiles_target(const std::filesystem::path& path);

std::unique_ptr<Sink> make_npy_sink(Workspace& workspace, const Output& output, const Block& whole,
                                    Precision precision);
std::unique_ptr<Sink> make_tiles_sink(Workspace& workspace, const Output& output, const Block& whole,
                                      Precision precision);
std::unique_ptr<Sink> make_text_sink(Workspace& workspace, const Output& output, const Block& whole,
                                     Precision precision);

/// The numbers of `array`, which has one or two axes and starts at byte `start` of `bytes`.
Matrix matrix_of(const std::shared_ptr<formats::ByteSource>& bytes, std::int64_t start,
                 const formats::NumberArray& array);

}  // namespace triga::gemm
