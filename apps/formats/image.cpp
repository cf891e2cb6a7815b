#include "apps/formats/image.hpp"

#include <fmt/core.h>
#include <png.h>

#include <algorithm>
#include <cmath>

#include "runtime/error.hpp"
#include "runtime/io/file.hpp"

namespace triga::formats {
namespace {

constexpr std::string_view letters = "0123456789.-+e";
/// Three dots by five; each octal digit is a row.
constexpr std::array glyphs{075557, 026227, 071747, 071717, 055711, 074717, 074757,
                            071111, 075757, 075717, 000002, 000700, 002720, 025743};
constexpr int dot = 2;

}  // namespace

Colour colour_along(std::span<const Colour> stops, double share) {
  const double place = share * static_cast<double>(stops.size() - 1);
  const std::size_t stop = std::min(static_cast<std::size_t>(place), stops.size() - 2);
  Colour colour{};
  for (std::size_t channel = 0; channel < colour.size(); ++channel) {
    colour[channel] = static_cast<std::uint8_t>(
        std::lerp(stops[stop][channel], stops[stop + 1][channel], place - static_cast<double>(stop)));
  }
  return colour;
}

Image::Image(int width, int height)
    : width_(width),
      height_(height),
      pixels_(static_cast<std::size_t>(width) * height, Colour{255, 255, 255}) {}

void Image::fill(int left, int top, int width, int height, Colour colour) {
  for (int y = std::max(top, 0); y < std::min(top + height, height_); ++y) {
    for (int x = std::max(left, 0); x < std::min(left + width, width_); ++x) pixels_[y * width_ + x] = colour;
  }
}

void Image::fill(std::span<const Spot> corners, Colour colour) {
  const auto pixel_from = [](double place) { return static_cast<int>(std::ceil(place - 0.5)); };
  const auto [top, bottom] = std::ranges::minmax(corners, {}, &Spot::y);
  std::vector<int> crossings;
  for (int y = pixel_from(top.y); y < pixel_from(bottom.y); ++y) {
    crossings.clear();
    for (std::size_t corner = 0; corner < corners.size(); ++corner) {
      const auto [upper, lower] =
          std::ranges::minmax(corners[corner], corners[(corner + 1) % corners.size()], {}, &Spot::y);
      if (y < pixel_from(upper.y) || y >= pixel_from(lower.y)) continue;
      crossings.push_back(pixel_from(std::lerp(upper.x, lower.x, (y + 0.5 - upper.y) / (lower.y - upper.y))));
    }
    std::ranges::sort(crossings);
    for (std::size_t pair = 0; pair + 1 < crossings.size(); pair += 2)
      fill(crossings[pair], y, crossings[pair + 1] - crossings[pair], 1, colour);
  }
}

void Image::label(int x, int top, double number, double anchor) {
  const std::string text = fmt::format("{:.4g}", number);
  int left = x - static_cast<int>(anchor * digit_width * static_cast<double>(text.size()));
  for (const char letter : text) {
    const std::size_t index = letters.find(letter);
    for (int bit = 0; bit < 15 && index < glyphs.size(); ++bit) {
      if ((glyphs.at(index) >> (14 - bit) & 1) != 0)
        fill(left + bit % 3 * dot, top + bit / 3 * dot, dot, dot, black);
    }
    left += digit_width;
  }
}

void Image::save(io::OutputFile& output) const {
  png_image png{.version = PNG_IMAGE_VERSION,
                .width = static_cast<png_uint_32>(width_),
                .height = static_cast<png_uint_32>(height_),
                .format = PNG_FORMAT_RGB};
  // In memory, because libpng does not say why a write failed.
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
  std::vector<char> bytes(size);
  if (png_image_write_to_memory(&png, bytes.data(), &size, 0, pixels_.data(), 0, nullptr) == 0)
    throw Error(fmt::format("{}: cannot write: {}", output.path().string(), png.message));
  io::File::create(output.temporary(), output.path().string()).append({bytes.data(), size});
  output.commit();
}

}  // namespace triga::formats
