#include "apps/hydro/plot.hpp"

#include <algorithm>
#include <cmath>

#include "apps/formats/image.hpp"
#include "apps/formats/result_path.hpp"
#include "apps/hydro/density_map.hpp"
#include "apps/hydro/exact.hpp"
#include "apps/hydro/plot_scale.hpp"

namespace triga::hydro {
namespace {

using formats::Image;

constexpr int width = 800;
constexpr int height = 500;
constexpr formats::Colour grid_colour{225, 225, 225};
constexpr formats::Colour exact_colour{250, 175, 90};
constexpr formats::Colour zone_colour{30, 80, 170};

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
      image_.fill(label_margin, y_of(tick), width, 1, grid_colour);
      image_.label(label_margin - 8, y_of(tick) - Image::digit_height / 2, tick, 1);
    }
    for (const double tick : columns) {
      image_.fill(x_of(tick), plot_margin, 1, height, grid_colour);
      image_.label(x_of(tick), plot_margin + height + 10, tick, 0.5);
    }
    image_.fill(label_margin, plot_margin, 1, height, Image::black);
    image_.fill(label_margin, plot_margin + height, width + 1, 1, Image::black);
  }

  void draw_curve(const std::function<double(double)>& density) {
    const auto y_at = [&](int x) {
      return y_of(density(std::lerp(across_.low, across_.high, static_cast<double>(x) / width)));
    };
    for (int x = 1; x <= width; ++x) {
      const auto [upper, lower] = std::minmax({y_at(x - 1), y_at(x)});
      image_.fill(label_margin + x - 2, upper - 3, 5, lower - upper + 7, exact_colour);
    }
  }

  void draw_zone(double coordinate, double density, int size) {
    image_.fill(x_of(coordinate) - size / 2, y_of(density) - size / 2, size, size, zone_colour);
  }

  [[nodiscard]] const Image& image() const { return image_; }

 private:
  [[nodiscard]] int x_of(double coordinate) const { return label_margin + across_.pixel(coordinate, width); }
  [[nodiscard]] int y_of(double density) const { return plot_margin + height - up_.pixel(density, height); }

  Scale across_;
  Scale up_;
  Image image_{label_margin + width + plot_margin, height + 2 * plot_margin};
};

/// Collective. The picture is on rank 0.
std::optional<Image> draw_graph(const Snapshot& snapshot, const Profile& profile) {
  const bool draws = snapshot.mesh.grid().runtime().ranks().rank() == 0;
  Scale across;
  Scale up;
  up.include(0);
  for_each_zone(snapshot, profile, [&](double coordinate, double density) {
    across.include(coordinate);
    up.include(density);
  });
  // On a coarse mesh no zone is near the exact peak.
  for (int x = 0; x <= width && draws && profile.exact_density; ++x)
    up.include(profile.exact_density(std::lerp(across.low, across.high, static_cast<double>(x) / width)));
  std::optional<Graph> graph;
  if (draws) graph.emplace(across, up);
  if (graph && profile.exact_density) graph->draw_curve(profile.exact_density);
  const int size = snapshot.mesh.problem().zone_count() > 5000 ? 1 : 3;
  for_each_zone(snapshot, profile,
                [&](double coordinate, double density) { graph->draw_zone(coordinate, density, size); });
  return graph ? std::optional(graph->image()) : std::nullopt;
}

}  // namespace

DensityPlot::DensityPlot(const std::filesystem::path& path, Ranks& ranks) : ranks_(ranks) {
  formats::require_extension(path, {".png"}, "a plot is written as .png");
  formats::open_on_first_rank(file_, path, ranks);
}

void DensityPlot::write(const Snapshot& snapshot) {
  ranks_.together([&] {
    const Problem& problem = snapshot.mesh.problem();
    const Profile profile = profile_of(problem, snapshot.time);
    std::vector axes{0, 1, 2};
    std::erase_if(axes, [&](int axis) { return problem.zones[axis] == 1; });
    const std::optional<Image> image = axes.size() == 2 && !profile.exact_density
                                           ? draw_density_map(snapshot, {axes[0], axes[1]})
                                           : draw_graph(snapshot, profile);
    if (image) image->save(*file_);
  });
}

}  // namespace triga::hydro
