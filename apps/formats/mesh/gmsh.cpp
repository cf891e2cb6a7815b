#include "apps/formats/mesh/gmsh.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "apps/formats/mesh/gmsh_builder.hpp"
#include "apps/formats/mesh/gmsh_source.hpp"
#include "apps/formats/text.hpp"

namespace triga::formats {
namespace {

/// Gmsh's numbers for the linear simplex of each dimension.
constexpr std::array simplex_types{15, 1, 2, 4};
constexpr std::int64_t most_items = std::numeric_limits<std::int32_t>::max();
/// An entity names its groups once for all of its elements, so a short file could make many memberships.
constexpr std::int64_t free_memberships = 1 << 22;
constexpr std::int64_t groups_per_element = 64;

std::string refusal_of(int type) {
  constexpr std::string_view only = "only linear triangles and tetrahedra are supported";
  constexpr std::array shapes{"quadrangles", "", "hexahedra", "prisms", "pyramids"};
  if (type < 1) return fmt::format("{} is not an element type", type);
  if (type <= 7)
    return fmt::format("the mesh has {}, and {}; mesh it without recombining", shapes.at(type - 3), only);
  return fmt::format(
      "the mesh has elements of type {}, which is of second or higher order, and {}; mesh it with -order 1",
      type, only);
}

class GmshReader {
 public:
  explicit GmshReader(const std::filesystem::path& path) : source_(open_gmsh_source(path)) {}

  SimplexMesh read() && {
    while (const auto line = source_->line()) {
      if (!has_format_ && *line != "$MeshFormat" && *line != "$Comments") {
        source_->fail(fmt::format(
            "expected '$MeshFormat', found {}; this is not a Gmsh mesh of format 2.2 or 4.1", quote(*line)));
      }
      if (!line->starts_with('$'))
        source_->fail(fmt::format("expected a section such as '$Nodes', found {}", quote(*line)));
      read_section(std::string(line->substr(1)));
    }
    if (!has_format_) source_->fail("expected '$MeshFormat', found the end of the file");
    if (!has_elements_) source_->fail("the file has no '$Elements' section; mesh the model before saving it");
    return std::move(builder_).finish();
  }

 private:
  void read_section(const std::string& name) {
    const std::string end = "$End" + name;
    const std::string quoted_end = quote(end);
    if (name == "MeshFormat") {
      read_format();
    } else if (name == "PhysicalNames") {
      read_names();
    } else if (name == "Entities" || name == "PartitionedEntities") {
      read_entities(name != "Entities");
    } else if (name == "Nodes" || name == "ParametricNodes") {
      is_version_2_ ? read_node_list(name != "Nodes") : read_node_blocks();
    } else if (name == "Elements") {
      is_version_2_ ? read_element_list() : read_element_blocks();
      has_elements_ = true;
    } else {
      while (line(quoted_end) != end) continue;
      return;
    }
    if (const std::string_view found = line(quoted_end); found != end) {
      source_->fail(fmt::format("expected {}, found {}; the section is longer than its counts say",
                                quoted_end, quote(found)));
    }
  }

  std::string_view line(std::string_view what) {
    const auto text = source_->line();
    if (!text) source_->fail(fmt::format("expected {}, found the end of the file", what));
    return *text;
  }

  /// From a line that is text even in a binary file.
  std::int32_t count_in(std::string_view word, std::string_view what) const {
    const auto count = parse_count(word);
    if (!count || !std::in_range<std::int32_t>(*count))
      source_->fail(fmt::format("expected {}, found {}", what, quote(word)));
    return static_cast<std::int32_t>(*count);
  }

  std::int32_t count_line(std::string_view what) { return count_in(line(what), what); }

  void read_format() {
    std::string_view rest = line("the format's version");
    const std::string_view version = take_word(rest);
    const double number = parse_number(version).value_or(0);
    is_version_2_ = number >= 2 && number < 3;
    if (!is_version_2_ && number != 4.1) {
      source_->fail(fmt::format("format {} is not supported; save the mesh with -format msh41 or msh22",
                                quote(version)));
    }
    if (count_in(take_word(rest), "0 for text or 1 for binary") != (source_->is_binary() ? 1 : 0)) {
      source_->fail("expected 0 for text or 1 for binary after the version");
    }
    const int size_bytes = count_in(rest, "the size of a number");
    if (source_->is_binary() && size_bytes != 8 && (size_bytes != 4 || is_version_2_)) {
      source_->fail(fmt::format("numbers of {} bytes are not supported", size_bytes));
    }
    source_->start_numbers(size_bytes);
    has_format_ = true;
  }

  void read_names() {
    for (int left = count_line("the number of names"); left > 0; --left) {
      std::string_view rest = line("a physical name");
      const int dimension = count_in(take_word(rest), "a group's dimension");
      const int tag = count_in(take_word(rest), "a group's tag");
      if (dimension > 3) source_->fail(fmt::format("a group cannot have {} dimensions", dimension));
      if (rest.size() >= 2 && rest.starts_with('"') && rest.ends_with('"'))
        rest = rest.substr(1, rest.size() - 2);
      builder_.name_group(dimension, tag, std::string(rest));
    }
  }

  /// A count and that many tags, without the signs that give their orientation.
  std::vector<int> read_tags() {
    std::vector<int> tags;
    for (auto left = source_->size("a number of tags"); left > 0; --left) tags.push_back(unsigned_tag());
    return tags;
  }

  int unsigned_tag() { return static_cast<int>(std::abs(std::int64_t{source_->integer("a tag")})); }

  void read_entities(bool are_partitioned) {
    if (are_partitioned) {
      source_->size("the number of partitions");
      for (auto left = source_->size("the number of ghost entities"); left > 0; --left) {
        source_->integer("a ghost entity's tag");
        source_->integer("its partition");
      }
    }
    std::array<std::int64_t, 4> counts{};
    for (auto& count : counts) count = source_->size("a number of entities");
    for (int dimension = 0; dimension < 4; ++dimension) {
      for (auto left = counts.at(dimension); left > 0; --left) read_entity(dimension, are_partitioned);
    }
  }

  void read_entity(int dimension, bool is_partitioned) {
    const int tag = source_->integer("an entity's tag");
    int parent_dimension = dimension;
    if (is_partitioned) {
      parent_dimension = source_->integer("its parent's dimension");
      source_->integer("its parent's tag");
      read_tags();
    }
    for (int left = dimension == 0 ? 3 : 6; left > 0; --left) source_->real("a coordinate");
    const std::vector<int> groups = read_tags();
    // A cut between partitions carries the groups of what it cuts, but is no part of them.
    if (parent_dimension == dimension) groups_of_entity_[{dimension, tag}] = groups;
    if (dimension > 0) read_tags();
    source_->end_record();
  }

  void read_node(std::int64_t tag) {
    std::array<double, 3> point{};
    for (double& coordinate : point) {
      coordinate = source_->real("a coordinate");
      if (!std::isfinite(coordinate))
        source_->fail(fmt::format("node {} has the coordinate {}", tag, coordinate));
    }
    if (++nodes_ > most_items) source_->fail("a mesh has fewer than 2^31 nodes");
    if (!builder_.add_node(tag, point)) source_->fail(fmt::format("node {} is defined twice", tag));
  }

  void skip_parameters(int count) {
    for (; count > 0; --count) source_->real("a parametric coordinate");
  }

  void read_node_list(bool is_parametric) {
    for (int left = count_line("the number of nodes"); left > 0; --left) {
      read_node(node_tag());
      if (is_parametric) {
        const int dimension = source_->integer("an entity's dimension");
        source_->integer("an entity's tag");
        skip_parameters(dimension % 3);
      }
      source_->end_record();
    }
  }

  std::int64_t node_tag() {
    constexpr std::string_view what = "a node's tag";
    return is_version_2_ && source_->is_binary() ? source_->integer(what) : source_->size(what);
  }

  /// Reads a section of format 4.1, with `read_block(dimension, entity, kind, count)` for each block's items.
  template <typename ReadBlock>
  void read_blocks(std::string_view items, ReadBlock read_block) {
    std::int64_t blocks = source_->size("the number of blocks");
    const std::int64_t announced = source_->size(fmt::format("the number of {}", items));
    source_->size("the least tag");
    source_->size("the greatest tag");
    std::int64_t found = 0;
    for (; blocks > 0; --blocks) {
      source_->end_record();
      const int dimension = source_->integer("a block's dimension");
      const int entity = source_->integer("an entity's tag");
      const int kind = source_->integer(fmt::format("the kind of a block's {}", items));
      const std::int64_t count = source_->size(fmt::format("the number of a block's {}", items));
      read_block(dimension, entity, kind, count);
      found += count;
    }
    if (found != announced)
      source_->fail(fmt::format("the section has {} {}, but announces {}", found, items, announced));
  }

  void read_node_blocks() {
    read_blocks("nodes", [&](int dimension, int /*entity*/, int is_parametric, std::int64_t count) {
      std::vector<std::int64_t> tags;
      while (std::ssize(tags) < count) tags.push_back(node_tag());
      for (const std::int64_t tag : tags) {
        read_node(tag);
        skip_parameters(is_parametric != 0 ? dimension : 0);
        source_->end_record();
      }
    });
  }

  [[nodiscard]] int corners_of(int type) const {
    const auto* const found = std::ranges::find(simplex_types, type);
    if (found == simplex_types.end()) source_->fail(refusal_of(type));
    return static_cast<int>(found - simplex_types.begin()) + 1;
  }

  void read_element(std::int64_t tag, int corners, std::span<const int> groups) {
    std::array<std::int32_t, 4> nodes{};
    for (int corner = 0; corner < corners; ++corner) {
      const std::int64_t node = node_tag();
      nodes.at(corner) = builder_.find_node(node);
      if (nodes.at(corner) < 0)
        source_->fail(fmt::format("element {} has node {}, which is not defined", tag, node));
    }
    source_->end_record();
    if (++elements_ > most_items) source_->fail("a mesh has fewer than 2^31 elements");
    memberships_ += std::ssize(groups);
    if (memberships_ > free_memberships + groups_per_element * elements_)
      source_->fail(fmt::format("the elements are in more than {} physical groups each", groups_per_element));
    builder_.add_element(std::span(nodes).first(corners), groups);
  }

  void read_element_list() {
    int corners = 0;
    int tag_count = 0;
    // In binary, a run of like elements shares a heading.
    int left_in_run = 0;
    for (int left = count_line("the number of elements"); left > 0; --left, --left_in_run) {
      while (source_->is_binary() && left_in_run <= 0) {
        corners = corners_of(source_->integer("an element type"));
        left_in_run = source_->integer("a number of elements");
        tag_count = source_->integer("a number of tags");
      }
      const int tag = source_->integer("an element's tag");
      if (!source_->is_binary()) {
        corners = corners_of(source_->integer("an element type"));
        tag_count = source_->integer("a number of tags");
      }
      const int group = tag_count > 0 ? unsigned_tag() : 0;
      for (int skipped = 1; skipped < tag_count; ++skipped) source_->integer("a tag");
      read_element(tag, corners, std::span(&group, group != 0 ? 1 : 0));
    }
  }

  void read_element_blocks() {
    read_blocks("elements", [&](int /*dimension*/, int entity, int type, std::int64_t count) {
      const int corners = corners_of(type);
      const std::vector<int>& groups = groups_of_entity_[{corners - 1, entity}];
      for (; count > 0; --count) read_element(source_->size("an element's tag"), corners, groups);
    });
  }

  std::unique_ptr<GmshSource> source_;
  MeshBuilder builder_;
  /// By dimension and tag.
  std::map<std::pair<int, int>, std::vector<int>> groups_of_entity_;
  std::int64_t nodes_ = 0;
  std::int64_t elements_ = 0;
  std::int64_t memberships_ = 0;
  bool is_version_2_ = false;
  bool has_format_ = false;
  bool has_elements_ = false;
};

}  // namespace

SimplexMesh read_gmsh(const std::filesystem::path& path) {
  return GmshReader(path).read();
}

}  // namespace triga::formats
