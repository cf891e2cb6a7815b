#include "apps/hydro/plot.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "apps/formats/image.hpp"
#include "apps/formats/result_path.hpp"
#include "apps/hydro/exact.hpp"

namespace triga::hydro {
namespace {

using formats::Image;

constexpr int width = 800;
constexpr int height = 500;
constexpr int left = 96;
constexpr int margin = 40;
constexpr formats::Colour grid_colour{225, 225, 225};
constexpr formats::Colour exact_colour{250, 175, 90};
constexpr formats::Colour zone_colour{30, 80, 170};

struct Scale {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  void include(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }

  /// Widens the scale to round numbers, and returns them.
  std::vector<double> round_to_ticks() {
    const double span = high > low ? high - low : std::max(std::abs(high), 1.0);
    double step = std::pow(10, std::floor(std::log10(span / 8)));
    for (const double factor : {2.0, 2.5, 2.0}) step *= span / step > 10 ? factor : 1;
    low = std::floor(low / step);
    const int count = std::max(static_cast<int>(std::ceil(high / step) - low), 1);
    std::vector<double> ticks;
    for (int tick = 0; tick <= count; ++tick) ticks.push_back((low + tick) * step);
    low = ticks.front();
    high = ticks.back();
    return ticks;
  }

  [[nodiscard]] int pixel(double value, int pixels) const {
    const double share = high > low ? (value - low) / (high - low) : 0;
    return static_cast<int>(std::lround(std::clamp(share, 0.0, 1.0) * pixels));
  }
};

/// Collective. Calls `visit(coordinate, density)` on rank 0.
template <class Visit>
void for_each_zone(const Snapshot& snapshot, const Profile& profile, Visit visit) {
  const Problem& problem = snapshot.mesh.problem();
  for (const Box& slab : slabs_of(problem.zones)) {
    const std::vector<double> centers = snapshot.gather(Quantity::center, slab);
    const std::vector<double> densities = snapshot.gather(Quantity::density, slab);
    for (std::size_t zone = 0; zone < densities.size(); ++zone) {
      const Point center{centers[3 * zone], centers[3 * zone + 1], centers[3 * zone + 2]};
      const Point offset = problem.offset(profile.center.value_or(Point{}), center);
      visit(profile.center ? std::hypot(offset[0], offset[1], offset[2]) : center[profile.axis],
            densities[zone]);
    }
  }
}

class Graph {
 public:
  Graph(const Scale& across, const Scale& up) : across_(across), up_(up) {
    const std::vector<double> columns = across_.round_to_ticks();
    for (const double tick : up_.round_to_ticks()) {
      image_.fill(left, y_of(tick), width, 1, grid_colour);
      image_.label(left - 8, y_of(tick) - Image::digit_height / 2, tick, 1);
    }
    for (const double tick : columns) {
      image_.fill(x_of(tick), margin, 1, height, grid_colour);
      image_.label(x_of(tick), margin + height + 10, tick, 0.5);
    }
    image_.fill(left, margin, 1, height, Image::black);
    image_.fill(left, margin + height, width + 1, 1, Image::black);
  }

  void draw_curve(const std::function<double(double)>& density) {
    const auto y_at = [&](int x) {
      return y_of(density(std::lerp(across_.low, across_.high, static_cast<double>(x) / width)));
    };
    for (int x = 1; x <= width; ++x) {
      const auto [upper, lower] = std::minmax({y_at(x - 1), y_at(x)});
      image_.fill(left + x - 2, upper - 3, 5, lower - upper + 7, exact_colour);
    }
  }

  void draw_zone(double coordinate, double density, int size) {
    image_.fill(x_of(coordinate) - size / 2, y_of(density) - size / 2, size, size, zone_colour);
  }

  [[nodiscard]] const Image& image() const { return image_; }

 private:
  [[nodiscard]] int x_of(double coordinate) const { return left + across_.pixel(coordinate, width); }
  [[nodiscard]] int y_of(double density) const { return margin + height - up_.pixel(density, height); }

  Scale across_;
  Scale up_;
  Image image_{left + width + margin, height + 2 * margin};
};

}  // namespace

DensityPlot::DensityPlot(const std::filesystem::path& path, Ranks& ranks) : ranks_(ranks) {
  formats::require_extension(path, {".png"}, "a plot is written as .png");
  formats::open_on_first_rank(file_, path, ranks);
}

void DensityPlot::write(const Snapshot& snapshot) {
  ranks_.together([&] {
    const Problem& problem = snapshot.mesh.problem();
    const Profile profile = profile_of(problem, snapshot.time);
    Scale across;
    Scale up;
    up.include(0);
    for_each_zone(snapshot, profile, [&](double coordinate, double density) {
      across.include(coordinate);
      up.include(density);
    });
    // On a coarse mesh no zone is near the exact peak.
    for (int x = 0; x <= width && file_ && profile.exact_density; ++x)
      up.include(profile.exact_density(std::lerp(across.low, across.high, static_cast<double>(x) / width)));
    std::optional<Graph> graph;
    if (file_) graph.emplace(across, up);
    if (graph && profile.exact_density) graph->draw_curve(profile.exact_density);
    const int size = problem.zone_count() > 5000 ? 1 : 3;
    for_each_zone(snapshot, profile,
                  [&](double coordinate, double density) { graph->draw_zone(coordinate, density, size); });
    if (graph) graph->image().save(*file_);
  });
}

}  // namespace triga::hydro
