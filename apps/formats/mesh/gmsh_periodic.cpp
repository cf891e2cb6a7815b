#include "apps/formats/mesh/gmsh_periodic.hpp"

#include <fmt/core.h>

#include "apps/formats/text/text.hpp"

namespace triga::formats {
namespace {

constexpr std::string_view link_count = "the number of periodic links";
constexpr std::string_view pair_count = "the number of linked nodes";
constexpr std::string_view transform_number = "a number of the link's transform";

void check_dimension(const GmshSource& source, int dimension) {
  if (dimension < 0 || dimension > 3)
    source.fail(fmt::format("an entity cannot have {} dimensions", dimension));
}

/// As in format 2.2, even if that is binary, and in the text of 4.0.
PeriodicLink read_link_by_lines(GmshSource& source, const MeshBuilder& builder) {
  std::string_view rest = source.required_line("a periodic link");
  PeriodicLink link{source.count_in(take_word(rest), "an entity's dimension"),
                    source.count_in(take_word(rest), "an entity's tag"),
                    source.count_in(rest, "its master's tag")};
  check_dimension(source, link.dimension);
  rest = source.required_line(pair_count);
  if (rest.starts_with("Affine")) {
    for (take_word(rest); !rest.empty();) {
      const std::string_view word = take_word(rest);
      const auto number = parse_number(word);
      if (!number) source.fail(fmt::format("expected {}, found {}", transform_number, quote(word)));
      link.transform.push_back(*number);
    }
    rest = source.required_line(pair_count);
  }
  const auto node_of = [&](std::string_view word) {
    return word == "-1" ? -1 : builder.find_node(source.count_in(word, "a node's tag"));
  };
  for (int left = source.count_in(rest, pair_count); left > 0; --left) {
    rest = source.required_line("a node and its master");
    link.nodes.push_back({node_of(take_word(rest)), node_of(rest)});
  }
  return link;
}

PeriodicLink read_link_by_numbers(GmshSource& source, const MeshBuilder& builder) {
  PeriodicLink link{source.integer("an entity's dimension"), source.integer("an entity's tag"),
                    source.integer("its master's tag")};
  check_dimension(source, link.dimension);
  const auto read_transform = [&](std::int64_t numbers) {
    for (; numbers > 0; --numbers) link.transform.push_back(source.real(transform_number));
    return source.size(pair_count);
  };
  std::int64_t left = 0;
  if (source.version == GmshVersion::v4_0) {
    constexpr int matrix = 16;
    left = source.signed_size(pair_count);
    if (left < 0) left = read_transform(matrix);
  } else {
    left = read_transform(source.size("the length of the link's transform"));
  }
  for (; left > 0; --left) {
    link.nodes.push_back(
        {builder.find_node(source.tag("a node's tag")), builder.find_node(source.tag("its master's tag"))});
  }
  return link;
}

}  // namespace

std::vector<PeriodicLink> read_periodic_links(GmshSource& source, const MeshBuilder& builder) {
  const bool by_lines =
      source.version == GmshVersion::v2 || (source.version == GmshVersion::v4_0 && !source.is_binary());
  std::vector<PeriodicLink> links;
  for (auto left = by_lines ? source.count_line(link_count) : source.tag(link_count); left > 0; --left)
    links.push_back(by_lines ? read_link_by_lines(source, builder) : read_link_by_numbers(source, builder));
  return links;
}

}  // namespace triga::formats
