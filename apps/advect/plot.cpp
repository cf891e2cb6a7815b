#include "apps/advect/plot.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "apps/advect/result_file.hpp"
#include "apps/formats/image.hpp"
#include "apps/formats/result_path.hpp"

namespace triga::advect {
namespace {

using formats::Colour;
using formats::Image;

constexpr int longest_side = 800;
constexpr int shortest_side = 200;
constexpr int left = 96;
constexpr int top = 24;
constexpr int right = 144;
constexpr int bottom = 40;

/// The tracer on no more samples than pixels. A sample keeps the value farthest from zero, so that thin
/// features show. One that covers only land is NaN.
struct Samples {
  std::array<std::int64_t, 2> counts{};
  std::vector<double> values;
  double min = 0;
  double max = 0;

  /// From 0 to 1, at a pixel of a picture of the given size.
  [[nodiscard]] double level(int row, int rows, int column, int columns) const {
    const double value = values[row * counts[0] / rows * counts[1] + column * counts[1] / columns];
    return max > min || std::isnan(value) ? (value - min) / (max - min) : 0.5;
  }
};

Samples sample(const Problem& problem, const Snapshot& snapshot) {
  Samples samples;
  for (int axis = 0; axis < 2; ++axis)
    samples.counts[axis] = std::min<std::int64_t>(problem.shape[axis], longest_side);
  samples.values.resize(static_cast<std::size_t>(samples.counts[0] * samples.counts[1]),
                        std::numeric_limits<double>::quiet_NaN());
  for (const Box& slab : slabs_of(problem.shape)) {
    const std::vector<double> values =
        formats::gather(snapshot.runtime, without_land(problem, snapshot.tracers[0]), slab);
    auto next = values.begin();
    for_each_cell(values.empty() ? Box{} : slab, [&](Index3 cell) {
      const auto place = [&](int axis) { return cell[axis] * samples.counts[axis] / problem.shape[axis]; };
      double& kept = samples.values[place(0) * samples.counts[1] + place(1)];
      if (const double value = *next++; std::isnan(kept) || std::abs(value) > std::abs(kept)) kept = value;
    });
  }
  samples.min = samples.max = samples.values[0];
  for (const double value : samples.values) {
    samples.min = std::fmin(samples.min, value);
    samples.max = std::fmax(samples.max, value);
  }
  return samples;
}

/// Darker all the way, so that it also reads in grey.
Colour shade(double level) {
  constexpr Colour land{170, 150, 130};
  if (std::isnan(level)) return land;
  constexpr std::array<Colour, 5> stops{
      {{250, 248, 225}, {160, 215, 170}, {50, 160, 185}, {40, 85, 160}, {20, 20, 70}}};
  return formats::colour_along(stops, level);
}

/// The coordinates at the two ends of an axis.
std::array<double, 2> ends_of(const Problem& problem, int axis) {
  if (problem.coordinates.empty()) return {0, static_cast<double>(problem.shape[axis] - 1)};
  return {problem.coordinates[axis].values.front(), problem.coordinates[axis].values.back()};
}

Image framed(int width, int height, std::array<double, 2> left_to_right,
             std::array<double, 2> top_to_bottom) {
  Image image(left + width + right, top + height + bottom);
  image.fill(left - 1, top - 1, width + 2, height + 2, Image::black);
  image.fill(left, top, width, height, {255, 255, 255});
  image.label(left, top + height + 8, left_to_right[0]);
  image.label(left + width, top + height + 8, left_to_right[1], 1);
  image.label(left - 6, top, top_to_bottom[0], 1);
  image.label(left - 6, top + height - Image::digit_height, top_to_bottom[1], 1);
  return image;
}

Image graph(const Problem& problem, const Samples& samples) {
  constexpr int height = 2 * shortest_side;
  Image image = framed(longest_side, height, ends_of(problem, 0), {samples.max, samples.min});
  const auto y_at = [&](int x) {
    return static_cast<int>((1 - samples.level(x, longest_side, 0, 1)) * (height - 2));
  };
  for (int x = 0; x < longest_side; ++x) {
    const auto [upper, lower] = std::minmax({y_at(std::max(x - 1, 0)), y_at(x)});
    image.fill(left + x, top + upper, 1, lower - upper + 2, shade(0.75));
  }
  return image;
}

Image map(const Problem& problem, const Samples& samples) {
  const auto side = [&](int axis) {
    const std::int64_t pixels =
        longest_side * problem.shape[axis] / std::max(problem.shape[0], problem.shape[1]);
    return std::max(static_cast<int>(pixels), shortest_side);
  };
  const int height = side(0);
  const int width = side(1);
  // A plain array has its first row on top, and a map has north there.
  auto rows = ends_of(problem, 0);
  const bool is_flipped = !problem.coordinates.empty() && rows[0] < rows[1];
  if (is_flipped) std::swap(rows[0], rows[1]);
  Image image = framed(width, height, ends_of(problem, 1), rows);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x)
      image.fill(left + x, top + y, 1, 1,
                 shade(samples.level(is_flipped ? height - 1 - y : y, height, x, width)));
    image.fill(left + width + 16, top + y, 16, 1, shade(1 - y / (height - 1.0)));
  }
  for (const double share : {0.0, 0.5, 1.0}) {
    image.label(left + width + 40, top + static_cast<int>(share * (height - Image::digit_height)),
                std::lerp(samples.max, samples.min, share));
  }
  return image;
}

}  // namespace

PlotFile::PlotFile(const std::filesystem::path& path, Ranks& ranks) : ranks_(ranks) {
  formats::require_extension(path, {".png"}, "a plot is written as .png");
  formats::open_on_first_rank(file_, path, ranks);
}

void PlotFile::write(const Problem& problem, const Snapshot& snapshot) {
  ranks_.together([&] {
    const Samples samples = sample(problem, snapshot);
    if (file_) (problem.dimensions == 1 ? graph : map)(problem, samples).save(*file_);
  });
}

}  // namespace triga::advect
