#pragma once

#include <optional>
#include <string>
#include <vector>

#include "apps/solve/poisson/formula.hpp"
#include "apps/solve/poisson/mesh.hpp"

namespace triga::solve::poisson {

/// A value on a physical group.
struct Setting {
  /// Reads `GROUP=FORMULA` or `FORMULA`. Throws `InputError`.
  static Setting parse(const std::string& text);

  /// A name or a tag. Empty means all cells, or the whole boundary.
  std::string group;
  Formula formula;
};

/// -div(k grad u) = f. A group's setting wins over one without a group, and otherwise the later one wins.
struct Problem {
  /// k, which is 1 where nothing is set.
  std::vector<Setting> conductivity;
  /// f, which is 0 where nothing is set.
  std::vector<Setting> source;
  /// u. Without a group, it leaves out the faces of `neumann`'s groups.
  std::vector<Setting> dirichlet;
  /// k du/dn, with n pointing outward. It is 0 on the rest of the boundary.
  std::vector<Setting> neumann;
  /// To measure the error against.
  std::optional<Formula> exact;
};

/// The problem whose solution is the product of sin(pi x) over the axes. Triangles must lie in a plane of
/// constant z.
Problem manufactured(const Mesh& mesh);

/// A problem's formulas, evaluated on a mesh.
struct Coefficients {
  /// At each cell's centre.
  std::vector<double> conductivities;
  std::vector<double> sources;
  /// For each node: its index among the unknowns, or -1 if u is given there; that value; and the load from
  /// fluxes.
  std::vector<Index> unknowns;
  std::vector<double> fixed;
  std::vector<long double> flux_loads;
  /// The node of each unknown; a master, where nodes are periodic.
  std::vector<Index> free_nodes;

  /// u at each node: from `x`, which has a value for each unknown, and elsewhere from `given`.
  [[nodiscard]] std::vector<double> on_nodes(std::span<const double> x, std::vector<double> given) const;
};

/// Throws `InputError` for an unknown group or a bad value, and `SingularMatrix` if u is given nowhere on
/// some part of the mesh.
Coefficients evaluate(const Problem& problem, const Mesh& mesh);

}  // namespace triga::solve::poisson
