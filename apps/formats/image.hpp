#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/io/output_file.hpp"

namespace triga::formats {

using Colour = std::array<std::uint8_t, 3>;

/// At `share`, from 0 to 1, of the way through evenly spaced colours.
Colour colour_along(std::span<const Colour> stops, double share);

/// A place in a picture, in pixels.
struct Spot {
  double x = 0;
  double y = 0;
};

/// A picture for a plot. It starts white, (0, 0) is its top left corner, and drawing beyond it does nothing.
class Image {
 public:
  static constexpr Colour black{0, 0, 0};
  static constexpr int digit_width = 8;
  static constexpr int digit_height = 10;

  Image(int width, int height);

  void fill(int left, int top, int width, int height, Colour colour);
  /// The pixels whose centres are in a polygon. Two that share an edge leave no gap.
  void fill(std::span<const Spot> corners, Colour colour);
  /// In four significant digits. `anchor` is the share of the text that is left of `x`.
  void label(int x, int top, double number, double anchor = 0);
  /// Writes and commits a PNG file. Throws `Error` if that fails.
  void save(io::OutputFile& output) const;

 private:
  int width_;
  int height_;
  std::vector<Colour> pixels_;
};

}  // namespace triga::formats
