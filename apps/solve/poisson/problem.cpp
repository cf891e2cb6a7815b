#include "apps/solve/poisson/problem.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "apps/formats/text/text.hpp"
#include "apps/solve/poisson/levels.hpp"
#include "apps/solve/poisson/residual.hpp"
#include "apps/solve/sparse_types.hpp"

namespace triga::solve::poisson {
namespace {

using formats::MeshGroup;

constexpr std::array kinds{"points", "lines", "triangles", "tetrahedra"};

std::string list_groups(const Mesh& mesh) {
  constexpr std::size_t most = 30;
  if (mesh.groups.empty()) return "the mesh has no physical groups";
  std::string text = "the groups are";
  for (const MeshGroup& group : std::span(mesh.groups).first(std::min(most, mesh.groups.size()))) {
    text += fmt::format(" {}{} ({}),", group.tag, group.name.empty() ? "" : " " + formats::quote(group.name),
                        kinds.at(group.dimension));
  }
  return mesh.groups.size() > most ? text + " and more" : text.substr(0, text.size() - 1);
}

/// The groups of that name, or else the one with that tag, in the first of `dimensions` that has any.
std::vector<const MeshGroup*> find_groups(const Mesh& mesh, const std::string& name,
                                          const std::vector<int>& dimensions) {
  for (const bool by_name : {true, false}) {
    for (const int dimension : dimensions) {
      std::vector<const MeshGroup*> found;
      for (const MeshGroup& group : mesh.groups) {
        const bool matches = by_name ? group.name == name : formats::parse_count(name) == group.tag;
        if (matches && group.dimension == dimension) found.push_back(&group);
      }
      if (found.empty()) continue;
      if (std::ranges::any_of(found, [](const MeshGroup* group) { return !group->elements.empty(); })) {
        if (std::ranges::none_of(found, &MeshGroup::has_lost_elements)) return found;
        throw InputError(
            fmt::format("{}: some elements of the group {} do not lie on the {}. If they should, embed them, "
                        "and save every "
                        "part of the domain in a physical group; to leave them out, give --skip-unmeshed",
                        mesh.name, formats::quote(name), kinds.at(mesh.dimension())));
      }
      throw InputError(
          fmt::format("{}: the group {} has no elements that lie on the {}; embed it in them, and save "
                      "without -save_all in format 2.2",
                      mesh.name, formats::quote(name), kinds.at(mesh.dimension())));
    }
  }
  throw InputError(fmt::format("{}: there is no group {}{}; {}", mesh.name, formats::quote(name),
                               dimensions.size() == 1 ? fmt::format(" of {}", kinds.at(dimensions[0])) : "",
                               list_groups(mesh)));
}

/// Calls `visit(formula, dimension, element)` for the elements of each setting that has a group.
template <class Visit>
void visit_groups(const Mesh& mesh, const std::vector<Setting>& settings, const std::vector<int>& dimensions,
                  Visit visit) {
  for (const Setting& setting : settings) {
    if (setting.group.empty()) continue;
    for (const MeshGroup* group : find_groups(mesh, setting.group, dimensions)) {
      for (const Index element : group->elements) visit(&setting.formula, group->dimension, element);
    }
  }
}

/// The last formula that has no group, if any.
const Formula* general_formula(const std::vector<Setting>& settings) {
  const auto found =
      std::find_if(settings.rbegin(), settings.rend(), [](const Setting& it) { return it.group.empty(); });
  return found == settings.rend() ? nullptr : &found->formula;
}

std::vector<double> on_cells(const Mesh& mesh, const std::vector<Setting>& settings, double unset) {
  std::vector<const Formula*> formulas(mesh.cell_count(), general_formula(settings));
  visit_groups(mesh, settings, {mesh.dimension()},
               [&](const Formula* formula, int /*dimension*/, Index cell) { formulas[cell] = formula; });
  std::vector<double> values(formulas.size(), unset);
  for (Index cell = 0; cell < std::ssize(values); ++cell) {
    if (formulas[cell] != nullptr) values[cell] = (*formulas[cell])(mesh.centre(mesh.cell(cell)));
  }
  return values;
}

/// Its nodes, ascending.
using Face = std::vector<Index>;

Face face_of(std::span<const Index> nodes) {
  Face face(nodes.begin(), nodes.end());
  std::ranges::sort(face);
  return face;
}

void refuse_periodic_fluxes(const Mesh& mesh, const std::map<Face, const Formula*>& fluxes) {
  for (std::size_t first = 0; first < mesh.periodic_faces.size(); first += mesh.dimension()) {
    const Face face = face_of(std::span(mesh.periodic_faces).subspan(first, mesh.dimension()));
    if (!fluxes.contains(face)) continue;
    throw InputError(
        fmt::format("{}: --neumann gives a flux at {}, but $Periodic joins that face to another. If u "
                    "is periodic, leave the flux out; if not, give --ignore-periodic",
                    mesh.name, format_point(mesh.centre(face))));
  }
}

/// Gives a value of u at any node to all its periodic images, and numbers the other masters.
void number_unknowns(const Mesh& mesh, std::span<const Formula* const> values, Coefficients& coefficients) {
  std::vector<double> given(mesh.node_count());
  std::vector<Index> givers(mesh.node_count(), -1);
  for (Index node = 0; node < mesh.node_count(); ++node) {
    if (values[node] == nullptr) continue;
    given[node] = (*values[node])(mesh.point(node));
    if (givers[mesh.master(node)] < 0) givers[mesh.master(node)] = node;
  }
  // Images are in their places only to Gmsh's tolerance.
  const double tolerance = 1e-8 * largest_magnitude(given) + 1e-14;
  for (Index node = 0; node < mesh.node_count(); ++node) {
    const Index master = mesh.master(node);
    const Index giver = givers[master];
    if (values[node] != nullptr && std::abs(given[node] - given[giver]) > tolerance) {
      throw InputError(
          fmt::format("{}: u is given as {:g} at {} and as {:g} at {}, which $Periodic makes one node. "
                      "If u is periodic, give them one value; if not, give --ignore-periodic",
                      mesh.name, given[giver], format_point(mesh.point(giver)), given[node],
                      format_point(mesh.point(node))));
    }
    coefficients.fixed.push_back(giver < 0 ? 0 : given[giver]);
    if (giver < 0 && master == node) {
      coefficients.unknowns.push_back(static_cast<Index>(coefficients.free_nodes.size()));
      coefficients.free_nodes.push_back(node);
    } else {
      coefficients.unknowns.push_back(giver < 0 ? coefficients.unknowns[master] : -1);
    }
  }
}

void set_boundary(const Problem& problem, const Mesh& mesh, Coefficients& coefficients) {
  const int faces = mesh.dimension() - 1;
  std::map<Face, const Formula*> fluxes;
  visit_groups(mesh, problem.neumann, {faces}, [&](const Formula* formula, int dimension, Index element) {
    fluxes[face_of(mesh.element(dimension, element))] = formula;
  });

  refuse_periodic_fluxes(mesh, fluxes);

  std::vector<const Formula*> values(mesh.node_count());
  const auto fix = [&](const Formula* formula, std::span<const Index> nodes) {
    for (const Index node : nodes) values[node] = formula;
  };
  const Formula* const general_value = general_formula(problem.dirichlet);
  const Formula* const general_flux = general_formula(problem.neumann);
  for (Index index = 0; index < mesh.boundary_count(); ++index) {
    const Face face = face_of(mesh.boundary_face(index));
    if (fluxes.contains(face)) continue;
    fix(general_value, face);
    if (general_flux != nullptr) fluxes[face] = general_flux;
  }
  // Each dimension numbers its groups anew, and a boundary is the likeliest meaning.
  visit_groups(mesh, problem.dirichlet, {faces, faces - 1, 0, faces + 1},
               [&](const Formula* formula, int dimension, Index element) {
                 fix(formula, mesh.element(dimension, element));
               });

  number_unknowns(mesh, values, coefficients);
  coefficients.flux_loads.resize(mesh.node_count());
  for (const auto& [face, formula] : fluxes) {
    const long double share = (*formula)(mesh.centre(face)) * precise_measure(mesh, face) / (faces + 1);
    for (const Index node : face) coefficients.flux_loads[node] += share;
  }
}

/// Rounding would hide this singularity from a factorisation.
void refuse_floating_parts(const Mesh& mesh, const Coefficients& coefficients) {
  std::vector<Index> fixed_nodes;
  for (Index node = 0; node < mesh.node_count(); ++node) {
    if (coefficients.unknowns[node] < 0) fixed_nodes.push_back(node);
  }
  const std::optional<Index> node = find_unreached_node(mesh, fixed_nodes);
  if (!node) return;
  const std::string part = fixed_nodes.empty()
                               ? (mesh.boundary.empty() ? "the mesh, which has no boundary" : "the mesh")
                               : fmt::format("the part of the mesh with node {} at {}", mesh.node_tags[*node],
                                             format_point(mesh.point(*node)));
  throw SingularMatrix(
      fmt::format("{}: the problem is singular: u is given nowhere on {}, so any constant could be added "
                  "to it; give --dirichlet GROUP=VALUE there; {}",
                  mesh.name, part, list_groups(mesh)));
}

}  // namespace

Setting Setting::parse(const std::string& text) {
  // The last sign that is no part of ==, <=, >= or !=.
  for (std::size_t sign = text.size(); sign-- > 0;) {
    const bool compares =
        text[sign + 1] == '=' ||
        (sign > 0 && std::string_view("=<>!").find(text[sign - 1]) != std::string_view::npos);
    if (text[sign] != '=' || compares) continue;
    const std::string group(formats::trim(std::string_view(text).substr(0, sign)));
    if (group.empty()) throw InputError("expected a group before the = of " + formats::quote(text));
    return {group, Formula(text.substr(sign + 1))};
  }
  return {"", Formula(text)};
}

Problem manufactured(const Mesh& mesh) {
  if (mesh.dimension() == 2 && !mesh.is_flat_along(2)) {
    throw InputError(mesh.name +
                     ": the manufactured solution needs triangles in a plane of constant z; give --source, "
                     "--dirichlet and --exact");
  }
  if (!mesh.masters.empty()) {
    throw InputError(
        mesh.name +
        ": the manufactured solution is not periodic, but the mesh is; give --source, --dirichlet "
        "and --exact, or --ignore-periodic");
  }
  const std::string solution =
      mesh.dimension() == 2 ? "sin(pi*x)*sin(pi*y)" : "sin(pi*x)*sin(pi*y)*sin(pi*z)";
  return {.source = {Setting::parse(fmt::format("{}*pi^2*{}", mesh.dimension(), solution))},
          .dirichlet = {Setting::parse(solution)},
          .exact = Formula(solution)};
}

std::vector<double> Coefficients::on_nodes(std::span<const double> x, std::vector<double> given) const {
  for (std::size_t node = 0; node < given.size(); ++node) {
    if (unknowns[node] >= 0) given[node] = x[unknowns[node]];
  }
  return given;
}

Coefficients evaluate(const Problem& problem, const Mesh& mesh) {
  Coefficients coefficients{on_cells(mesh, problem.conductivity, 1), on_cells(mesh, problem.source, 0)};
  if (const auto least = std::ranges::min_element(coefficients.conductivities); *least <= 0) {
    const auto cell = static_cast<Index>(least - coefficients.conductivities.begin());
    throw InputError(fmt::format("{}: the conductivity is {:g} at {}, and must be positive", mesh.name,
                                 *least, format_point(mesh.centre(mesh.cell(cell)))));
  }
  set_boundary(problem, mesh, coefficients);
  refuse_floating_parts(mesh, coefficients);
  return coefficients;
}

}  // namespace triga::solve::poisson
