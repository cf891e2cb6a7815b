// What a file's mesh must be for the problem on it to be the one that was meant.

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <string>

#include "apps/formats/mesh/gmsh.hpp"
#include "apps/formats/text/text.hpp"
#include "apps/solve/poisson/boundary.hpp"
#include "apps/solve/poisson/contact.hpp"
#include "apps/solve/poisson/mesh.hpp"
#include "runtime/error.hpp"

namespace triga::solve::poisson {
namespace {

[[noreturn]] void refuse(const Mesh& mesh, const std::string& cause) {
  throw InputError(mesh.name + ": " + cause);
}

void refuse_flat_cells(const Mesh& mesh) {
  constexpr double rounding = 8 * std::numeric_limits<double>::epsilon();
  for (Index cell = 0; cell < mesh.cell_count(); ++cell) {
    const auto nodes = mesh.cell(cell);
    // The measure that it would have if the edges at one corner were at right angles.
    double upright = 1;
    for (const Index node : nodes.subspan(1)) upright *= mesh.measure(std::array{nodes[0], node});
    if (mesh.measure(nodes) > rounding * upright) continue;
    std::vector<std::int64_t> tags;
    for (const Index node : nodes) tags.push_back(mesh.node_tags[node]);
    refuse(mesh, fmt::format("the element with nodes {} has no {}", fmt::join(tags, ", "),
                             mesh.dimension() == 2 ? "area" : "volume"));
  }
}

[[noreturn]] void refuse_skin(const Mesh& mesh, const std::string& sign) {
  refuse(mesh,
         sign +
             ". If the solid is meant, mesh it with -3 and put it in a Physical Volume, or Gmsh does not "
             "save it; if its surface is meant, give --surface");
}

void refuse_unmeshed_parts(const Mesh& mesh, const MeshOptions& options) {
  if (mesh.dimension() == 2 && options.is_surface && !mesh.unmeshed[3].empty()) return;
  if (mesh.dimension() == 2 && !mesh.unmeshed[3].empty())
    refuse_skin(mesh, fmt::format("the file lists {}, but has no elements in any volume", mesh.unmeshed[3]));
  const std::string& part = mesh.unmeshed.at(mesh.dimension());
  if (part.empty() || options.skips_unmeshed) return;
  refuse(mesh, fmt::format("the file has no elements in {}. If that belongs to the domain, save all "
                           "partitions in one file, and every {} in a physical group; if it is a hole or is "
                           "left out on purpose, give --skip-unmeshed",
                           part, formats::entity_names.at(mesh.dimension())));
}

/// Where the file lists no entities, only its faces tell of a part that was not saved.
void refuse_loose_faces(const Mesh& mesh) {
  for (const formats::MeshGroup& group : mesh.groups) {
    if (group.dimension + 1 != mesh.dimension() || !group.has_lost_elements) continue;
    refuse(mesh,
           fmt::format("some elements of the group {} lie on no cell. If they bound a part of the domain, "
                       "save every {} in a physical group; to leave them out, give --skip-unmeshed",
                       group.name.empty() ? std::to_string(group.tag) : formats::quote(group.name),
                       formats::entity_names.at(mesh.dimension())));
  }
}

void check_link(const Mesh& mesh, const formats::PeriodicLink& link) {
  const auto refuse_link = [&](std::string_view cause) {
    refuse(mesh,
           fmt::format("$Periodic links {0} {1} to {0} {2}, {3}; if the link only copies the mesh, give "
                       "--ignore-periodic",
                       formats::entity_names.at(link.dimension), link.entity, link.master, cause));
  };
  if (link.nodes.empty() && link.dimension + 1 == mesh.dimension())
    refuse_link("but lists none of their nodes. If u is periodic, save the mesh whole in format 4.1");
  for (const auto& [node, master] : link.nodes) {
    if ((node < 0) != (master < 0)) {
      refuse_link(fmt::format("but the image of node {} is in no cell. If u is periodic, save both sides",
                              mesh.node_tags[std::max(node, master)]));
    }
    if (node >= 0 && link.dimension >= mesh.dimension())
      refuse_link("which are not on the boundary. If u is periodic, link only their boundaries");
  }
}

void connect(Mesh& mesh) {
  if (!mesh.periodic_links.empty()) mesh.masters = formats::find_periodic_masters(mesh);
  mesh.cells_around = find_cells_around(mesh);
  find_boundary(mesh);
}

void settle_contact(Mesh& mesh, const MeshOptions& options) {
  if (options.keeps_cracks && !options.merges_nodes) return;
  const std::optional<Contact> contact = find_contact(mesh);
  if (!contact) return;
  const std::string place = format_point(contact->place);
  if (contact->kind == Contact::Kind::unlike_faces && !options.keeps_cracks) {
    refuse(mesh, fmt::format(
                     "parts of the mesh touch or overlap at {}, but their faces do not match, so no flux "
                     "would pass and --merge-nodes cannot join them. If they are one body, mesh them "
                     "together, after BooleanFragments or Coherence; if a crack is meant, give --keep-cracks",
                     place));
  }
  if (!options.merges_nodes) {
    refuse(mesh,
           fmt::format("parts of the mesh touch at {}, but share no nodes there. If they are one body, give "
                       "--merge-nodes; if a crack is meant, which no flux crosses, give --keep-cracks",
                       place));
  }
  formats::merge_nodes(mesh, contact->masters);
  refuse_flat_cells(mesh);
  connect(mesh);
}

}  // namespace

Mesh read_mesh(const std::filesystem::path& path, const MeshOptions& options) {
  Mesh mesh{formats::read_gmsh(path), path.string()};
  if (mesh.dimension() < 2) {
    refuse(mesh,
           "there are no triangles or tetrahedra; mesh with -2 or -3, and if there are physical groups, put "
           "the surface or volume in one too, or Gmsh does not save it");
  }
  if (std::ssize(mesh.cells()) > std::numeric_limits<Index>::max())
    refuse(mesh, "the cells have 2^31 corners or more, which is too many");
  if (options.is_surface && mesh.dimension() == 3)
    refuse(mesh, "--surface is for a mesh of surfaces alone, but this one fills a volume");
  refuse_unmeshed_parts(mesh, options);
  refuse_flat_cells(mesh);
  if (options.ignores_periodic) mesh.periodic_links.clear();
  for (const formats::PeriodicLink& link : mesh.periodic_links) check_link(mesh, link);
  if (options.skips_unmeshed || options.is_surface) {
    for (formats::MeshGroup& group : mesh.groups) group.has_lost_elements = false;
  }
  if (!mesh.has_model) refuse_loose_faces(mesh);
  connect(mesh);
  settle_contact(mesh, options);
  if (mesh.dimension() == 2 && !mesh.has_model && !options.is_surface && seems_to_be_a_skin(mesh))
    refuse_skin(mesh, "the triangles seem to bound a volume, but the file has no elements in it");
  return mesh;
}

}  // namespace triga::solve::poisson
