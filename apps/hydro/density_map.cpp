#include "apps/hydro/density_map.hpp"

#include <algorithm>
#include <cmath>

#include "apps/hydro/plot_scale.hpp"

namespace triga::hydro {
namespace {

using formats::Image;

constexpr int longest_side = 800;
/// A thinner mesh is stretched.
constexpr int shortest_side = 160;
constexpr int bar_width = 20;
constexpr int tick_length = 5;

/// Darker is denser, in grey too.
formats::Colour colour_of(double share) {
  constexpr std::array<formats::Colour, 4> stops{
      {{190, 230, 170}, {60, 180, 195}, {35, 90, 170}, {10, 20, 70}}};
  return formats::colour_along(stops, share);
}

class Map {
 public:
  Map(const Scale& across, const Scale& up, const Scale& density)
      : across_(across),
        up_(up),
        density_(density),
        width_(side_of(across, up)),
        height_(side_of(up, across)),
        image_(label_margin + width_ + plot_margin + bar_width + label_margin, height_ + 2 * plot_margin) {
    for (const double tick : across_.ticks_within(width_ / 100)) {
      const int x = label_margin + across_.pixel(tick, width_);
      image_.fill(x, plot_margin + height_, 1, tick_length, Image::black);
      image_.label(x, plot_margin + height_ + 2 * tick_length, tick, 0.5);
    }
    for (const double tick : up_.ticks_within(height_ / 60))
      mark(label_margin - tick_length, label_margin - 2 * tick_length, 1, up_, tick);

    const int bar = label_margin + width_ + plot_margin;
    for (const double tick : density_.round_to_ticks(std::min(height_ / 40, 8)))
      mark(bar + bar_width, bar + bar_width + 2 * tick_length, 0, density_, tick);
    for (int y = 0; y <= height_; ++y)
      image_.fill(bar, plot_margin + height_ - y, bar_width, 1, colour_of(static_cast<double>(y) / height_));
  }

  /// The corners go round the zone.
  void draw_zone(std::array<formats::Spot, 4> corners, double density) {
    for (auto& [x, y] : corners) {
      x = label_margin + width_ * across_.share(x);
      y = plot_margin + height_ * (1 - up_.share(y));
    }
    image_.fill(corners, colour_of(density_.share(density)));
  }

  [[nodiscard]] const Image& image() const { return image_; }

 private:
  static int side_of(const Scale& side, const Scale& other) {
    const double share = std::min((side.high - side.low) / (other.high - other.low), 1.0);
    return std::max(static_cast<int>(longest_side * share), shortest_side);
  }

  void mark(int tick_x, int label_x, double anchor, const Scale& scale, double value) {
    const int y = plot_margin + height_ - scale.pixel(value, height_);
    image_.fill(tick_x, y, tick_length, 1, Image::black);
    image_.label(label_x, y - Image::digit_height / 2, value, anchor);
  }

  Scale across_;
  Scale up_;
  Scale density_;
  int width_;
  int height_;
  Image image_;
};

/// Collective. Calls `visit(corners, density)` on rank 0.
template <class Visit>
void for_each_face(const Snapshot& snapshot, const std::array<int, 2>& axes, Visit visit) {
  for (const Box& slab : slabs_of(snapshot.mesh.problem().zones)) {
    Box nodes = slab;
    for (const int axis : axes) ++nodes[axis].end;
    const std::vector<double> positions = snapshot.gather(Quantity::node_position, nodes);
    const std::vector<double> densities = snapshot.gather(Quantity::density, slab);
    const Layout layout = Layout::dense(nodes);
    const std::int64_t right = layout.strides[axes[0]];
    const std::int64_t up = layout.strides[axes[1]];
    auto density = densities.begin();
    for_each_cell(densities.empty() ? Box{} : slab, [&](Index3 zone) {
      const auto corner = [&](std::int64_t offset) {
        const double* position = &positions[3 * (layout(zone) + offset)];
        return formats::Spot{position[axes[0]], position[axes[1]]};
      };
      visit(std::array{corner(0), corner(right), corner(right + up), corner(up)}, *density++);
    });
  }
}

}  // namespace

std::optional<Image> draw_density_map(const Snapshot& snapshot, const std::array<int, 2>& axes) {
  Scale across;
  Scale up;
  Scale densities;
  for_each_face(snapshot, axes, [&](const std::array<formats::Spot, 4>& corners, double density) {
    for (const auto& [x, y] : corners) {
      across.include(x);
      up.include(y);
    }
    densities.include(density);
  });
  // Labels have four digits, and a uniform gas must not show its rounding.
  densities.include(0.99 * densities.high);
  std::optional<Map> map;
  if (snapshot.mesh.grid().runtime().ranks().rank() == 0) map.emplace(across, up, densities);
  for_each_face(snapshot, axes, [&](const std::array<formats::Spot, 4>& corners, double density) {
    map->draw_zone(corners, density);
  });
  return map ? std::optional(map->image()) : std::nullopt;
}

}  // namespace triga::hydro
