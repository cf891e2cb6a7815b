#include "apps/formats/mesh/gmsh.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "apps/formats/mesh/gmsh_builder.hpp"
#include "apps/formats/mesh/gmsh_model.hpp"
#include "apps/formats/mesh/gmsh_periodic.hpp"
#include "apps/formats/mesh/gmsh_source.hpp"
#include "apps/formats/text/text.hpp"

namespace triga::formats {
namespace {

constexpr std::int64_t most_items = std::numeric_limits<std::int32_t>::max();
/// An entity names its groups once for all of its elements, so a short file could make many memberships.
constexpr std::int64_t free_memberships = 1 << 22;
constexpr std::int64_t groups_per_element = 64;

class GmshReader {
 public:
  explicit GmshReader(const std::filesystem::path& path) : source_(open_gmsh_source(path)) {}

  SimplexMesh read() && {
    while (const auto line = source_->line()) {
      if (!has_format_ && *line != "$MeshFormat" && *line != "$Comments") {
        source_->fail(fmt::format(
            "expected '$MeshFormat', found {}; this is not a Gmsh mesh of format 2.2 or 4", quote(*line)));
      }
      if (!line->starts_with('$'))
        source_->fail(fmt::format("expected a section such as '$Nodes', found {}", quote(*line)));
      read_section(std::string(line->substr(1)));
    }
    if (!has_format_) source_->fail("expected '$MeshFormat', found the end of the file");
    if (!has_elements_) source_->fail("the file has no '$Elements' section; mesh the model before saving it");
    SimplexMesh mesh = std::move(builder_).finish();
    model_.describe(mesh);
    return mesh;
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
      model_.read_entities(*source_, name != "Entities");
    } else if (name == "Nodes" || name == "ParametricNodes") {
      is_version_2() ? read_node_list(name != "Nodes") : read_node_blocks();
    } else if (name == "Elements") {
      is_version_2() ? read_element_list() : read_element_blocks();
      has_elements_ = true;
    } else if (name == "Periodic") {
      if (nodes_ == 0) source_->fail("'$Periodic' must come after '$Nodes'");
      for (PeriodicLink& link : read_periodic_links(*source_, builder_)) builder_.add_link(std::move(link));
    } else {
      while (source_->required_line(quoted_end) != end) continue;
      return;
    }
    if (const std::string_view found = source_->required_line(quoted_end); found != end) {
      source_->fail(fmt::format("expected {}, found {}; the section is longer than its counts say",
                                quoted_end, quote(found)));
    }
  }

  [[nodiscard]] bool is_version_2() const { return source_->version == GmshVersion::v2; }

  void read_format() {
    std::string_view rest = source_->required_line("the format's version");
    const std::string_view version = take_word(rest);
    const double number = parse_number(version).value_or(0);
    if (number >= 2 && number < 3) {
      source_->version = GmshVersion::v2;
    } else if (number == 4) {
      source_->version = GmshVersion::v4_0;
    } else if (number != 4.1) {
      source_->fail(fmt::format("format {} is not supported; save the mesh with -format msh41 or msh22",
                                quote(version)));
    }
    if (source_->count_in(take_word(rest), "0 for text or 1 for binary") != (source_->is_binary() ? 1 : 0)) {
      source_->fail("expected 0 for text or 1 for binary after the version");
    }
    const int size_bytes = source_->count_in(rest, "the size of a number");
    if (source_->is_binary() && size_bytes != 8 && (size_bytes != 4 || is_version_2())) {
      source_->fail(fmt::format("numbers of {} bytes are not supported", size_bytes));
    }
    source_->start_numbers(size_bytes);
    has_format_ = true;
  }

  void read_names() {
    for (int left = source_->count_line("the number of names"); left > 0; --left) {
      std::string_view rest = source_->required_line("a physical name");
      const int dimension = source_->count_in(take_word(rest), "a group's dimension");
      const int tag = source_->count_in(take_word(rest), "a group's tag");
      if (dimension > 3) source_->fail(fmt::format("a group cannot have {} dimensions", dimension));
      if (rest.size() >= 2 && rest.starts_with('"') && rest.ends_with('"'))
        rest = rest.substr(1, rest.size() - 2);
      builder_.name_group(dimension, tag, std::string(rest));
    }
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
    for (int left = source_->count_line("the number of nodes"); left > 0; --left) {
      read_node(node_tag());
      if (is_parametric) {
        const int dimension = source_->integer("an entity's dimension");
        source_->integer("an entity's tag");
        skip_parameters(dimension % 3);
      }
      source_->end_record();
    }
  }

  std::int64_t node_tag() { return source_->tag("a node's tag"); }

  /// Reads a section of format 4, with `read_block(dimension, entity, kind, count)` for each block's items.
  template <typename ReadBlock>
  void read_blocks(std::string_view items, ReadBlock read_block) {
    std::int64_t blocks = source_->size("the number of blocks");
    const std::int64_t announced = source_->size(fmt::format("the number of {}", items));
    const bool is_4_0 = source_->version == GmshVersion::v4_0;
    if (!is_4_0) {
      source_->size("the least tag");
      source_->size("the greatest tag");
    }
    std::int64_t found = 0;
    for (; blocks > 0; --blocks) {
      source_->end_record();
      int dimension = source_->integer(is_4_0 ? "an entity's tag" : "a block's dimension");
      int entity = source_->integer(is_4_0 ? "a block's dimension" : "an entity's tag");
      if (is_4_0) std::swap(dimension, entity);
      const int kind = source_->integer(fmt::format("the kind of a block's {}", items));
      const std::int64_t count = source_->size(fmt::format("the number of a block's {}", items));
      read_block(dimension, entity, kind, count);
      found += count;
    }
    if (found != announced)
      source_->fail(fmt::format("the section has {} {}, but announces {}", found, items, announced));
  }

  void read_node_blocks() {
    read_blocks("nodes", [&](int dimension, int entity, int is_parametric, std::int64_t count) {
      const bool has_tags_first = source_->version == GmshVersion::v4_1;
      std::vector<std::int64_t> tags;
      while (has_tags_first && std::ssize(tags) < count) tags.push_back(node_tag());
      for (std::int64_t node = 0; node < count; ++node) {
        read_node(has_tags_first ? tags[node] : node_tag());
        skip_parameters(is_parametric != 0 ? dimension : 0);
        source_->end_record();
      }
      if (dimension < 3) builder_.classify_nodes(dimension, entity, count);
    });
  }

  [[nodiscard]] const ElementType& type_of(int number) const {
    const ElementType* const type = find_element_type(number);
    if (type == nullptr) source_->fail(refusal_of_element_type(number));
    return *type;
  }

  void read_element(std::int64_t tag, const ElementType& type, std::span<const int> groups) {
    element_nodes_.resize(type.nodes);
    for (std::int32_t& index : element_nodes_) {
      const std::int64_t node = node_tag();
      index = builder_.find_node(node);
      if (index < 0) source_->fail(fmt::format("element {} has node {}, which is not defined", tag, node));
    }
    source_->end_record();
    // No element has as many as four pieces for each node.
    const std::int64_t pieces = type.is_linear_simplex() ? 1 : 4 * type.nodes;
    elements_ += pieces;
    if (elements_ > most_items) source_->fail("a mesh has fewer than 2^31 elements");
    memberships_ += pieces * std::ssize(groups);
    if (memberships_ > free_memberships + groups_per_element * elements_)
      source_->fail(fmt::format("the elements are in more than {} physical groups each", groups_per_element));
    builder_.add_element(type, element_nodes_, groups);
  }

  void read_element_list() {
    const ElementType* type = nullptr;
    int tag_count = 0;
    // In binary, a run of like elements shares a heading.
    int left_in_run = 0;
    for (int left = source_->count_line("the number of elements"); left > 0; --left, --left_in_run) {
      while (source_->is_binary() && left_in_run <= 0) {
        type = &type_of(source_->integer("an element type"));
        left_in_run = source_->integer("a number of elements");
        tag_count = source_->integer("a number of tags");
      }
      const int tag = source_->integer("an element's tag");
      if (!source_->is_binary()) {
        type = &type_of(source_->integer("an element type"));
        tag_count = source_->integer("a number of tags");
      }
      std::array<int, 4> tags{};
      for (int index = 0; index < tag_count; ++index) {
        const int found = source_->unsigned_tag();
        if (index < std::ssize(tags)) tags.at(index) = found;
      }
      const auto [group, entity, partitions, partition] = tags;
      model_.note_elements(type->dimension, entity);
      if (partitions > 0) model_.note_partition(type->dimension, partition);
      read_element(tag, *type, std::span(&group, group != 0 ? 1 : 0));
    }
  }

  void read_element_blocks() {
    read_blocks("elements", [&](int /*dimension*/, int entity, int number, std::int64_t count) {
      const ElementType& type = type_of(number);
      if (count > 0) model_.note_elements(type.dimension, entity);
      const std::span<const int> groups = model_.groups_of(type.dimension, entity);
      for (; count > 0; --count) read_element(source_->tag("an element's tag"), type, groups);
    });
  }

  std::unique_ptr<GmshSource> source_;
  GmshModel model_;
  MeshBuilder builder_;
  std::vector<std::int32_t> element_nodes_;
  std::int64_t nodes_ = 0;
  std::int64_t elements_ = 0;
  std::int64_t memberships_ = 0;
  bool has_format_ = false;
  bool has_elements_ = false;
};

}  // namespace

SimplexMesh read_gmsh(const std::filesystem::path& path) {
  return GmshReader(path).read();
}

}  // namespace triga::formats
