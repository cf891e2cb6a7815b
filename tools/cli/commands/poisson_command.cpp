#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "apps/formats/same_files.hpp"
#include "apps/formats/text/text.hpp"
#include "apps/solve/factorisation.hpp"
#include "apps/solve/poisson/assemble.hpp"
#include "apps/solve/poisson/residual.hpp"
#include "apps/solve/poisson/solution.hpp"
#include "apps/solve/poisson/strips.hpp"
#include "runtime/rehearsal.hpp"
#include "runtime/support/stopwatch.hpp"
#include "tools/cli/commands/decomposition_flags.hpp"
#include "tools/cli/commands/solve_rehearsal.hpp"
#include "tools/cli/values.hpp"

namespace triga::cli {
namespace {

namespace poisson = solve::poisson;
namespace decomposition = solve::decomposition;

struct PoissonFlags {
  std::optional<std::string> mesh;
  std::optional<std::int64_t> box;
  int dimension = 3;
  poisson::MeshOptions meaning;
  poisson::Problem problem;
  bool manufactured = false;
  std::string method = "auto";
  double tolerance = solve::Options{}.tolerance;
  std::optional<std::string> output;
  DecompositionFlags subdomains;
};

void declare(Flags& command, PoissonFlags& flags) {
  command.group("Mesh");
  const Flag mesh =
      command.value("MESH", "FILE", flags.mesh, "A surface or a solid from Gmsh, in format 2.2 or 4");
  const Flag box =
      command.value("--box", "N", flags.box, "The unit cube, N cells along each edge; groups xmin to zmax")
          .excludes(mesh);
  command.value("--dimension", "D", flags.dimension, "2 for the unit square (default 3)").needs(box);
  const auto meaning = [&](const char* name, bool& target, const char* help) {
    command.toggle(name, target, help).excludes(box);
  };
  meaning("--merge-nodes", flags.meaning.merges_nodes, "Parts that touch but share no nodes are one body");
  meaning("--keep-cracks", flags.meaning.keeps_cracks, "No flux passes between such parts");
  meaning("--surface", flags.meaning.is_surface, "Solve on the skin of a volume that has no elements");
  meaning("--skip-unmeshed", flags.meaning.skips_unmeshed, "Parts without elements are not in the domain");
  meaning("--ignore-periodic", flags.meaning.ignores_periodic, "The file's periodic links say nothing of u");

  command.group("Problem: -div(k grad u) = f, with each VALUE a formula in x, y and z");
  const Flag manufactured =
      command.toggle("--manufactured", flags.manufactured, "Solve for a known u; the default for a box");
  const auto settings = [&](const char* name, std::vector<poisson::Setting>& target, const char* help) {
    command
        .action(name, "[GROUP=]VALUE", help,
                [&target](const std::string& text) { target.push_back(poisson::Setting::parse(text)); })
        .repeatable()
        .excludes(manufactured);
  };
  poisson::Problem& problem = flags.problem;
  settings("--dirichlet", problem.dirichlet, "u on a physical group (default: 0 on the whole boundary)");
  settings("--neumann", problem.neumann, "k du/dn, outward (default 0)");
  settings("--source", problem.source, "f (default 0, or 1 if no boundary value is given)");
  settings("--conductivity", problem.conductivity, "k (default 1)");
  command
      .action("--exact", "VALUE", "The true u, to measure the error",
              [&problem](const std::string& text) { problem.exact.emplace(text); })
      .excludes(manufactured);

  command.group("Solution");
  command.value("--method", "NAME", flags.method, "A direct one, or one with subdomains (default auto)")
      .one_of(DecompositionFlags::method_names(true));
  command.value("--tolerance", "E", flags.tolerance, "On the normwise backward error (default 1e-14)");
  command.value("-o,--output", "FILE", flags.output, "Write the mesh and u to a .vtu file");
  flags.subdomains.declare(command, true);
}

void check(const PoissonFlags& flags) {
  if (!flags.mesh && !flags.box) throw InputError("give a MESH file or --box N");
  std::ignore = flags.subdomains.options(flags.method, flags.tolerance);
  if (flags.output && !formats::to_lower(*flags.output).ends_with(".vtu")) {
    throw InputError(*flags.output + ": the result's name must end in .vtu");
  }
}

/// The flags' problem, with the defaults where they are silent. `notes` gets what was assumed.
poisson::Problem choose_problem(const PoissonFlags& flags, const poisson::Mesh& mesh,
                                std::vector<std::string>& notes) {
  if (mesh.is_split) notes.emplace_back("the file's elements were split into linear ones on the same nodes");
  if (!mesh.masters.empty()) notes.emplace_back("u is periodic where the file's $Periodic links nodes");
  poisson::Problem problem = flags.problem;
  const bool has_boundary_values = !problem.dirichlet.empty() || !problem.neumann.empty();
  const bool is_blank =
      !has_boundary_values && problem.source.empty() && problem.conductivity.empty() && !problem.exact;
  if (flags.manufactured || (flags.box && is_blank)) {
    notes.emplace_back("the manufactured solution is the product of sin(pi x) over the axes");
    return poisson::manufactured(mesh);
  }
  if (problem.source.empty()) {
    notes.push_back(fmt::format("no --source, so f = {}", has_boundary_values ? 0 : 1));
    if (!has_boundary_values) problem.source.push_back(poisson::Setting::parse("1"));
  }
  if (!has_boundary_values) {
    notes.emplace_back("no --dirichlet, so u = 0 on the whole boundary");
    problem.dirichlet.push_back(poisson::Setting::parse("0"));
  }
  return problem;
}

solve::Options direct_options(const PoissonFlags& flags) {
  return {.method = choice_of<solve::Method>(solve::method_names, flags.method),
          .tolerance = flags.tolerance};
}

std::vector<double> solve_directly(Runtime& runtime, const PoissonFlags& flags, poisson::LinearSystem system,
                                   const solve::Unrounded& equations, Report& report) {
  solve::Factorisation factorisation(runtime, std::move(system.stiffness), direct_options(flags));
  solve::Solution solution = factorisation.solve(system.load, solve::Transpose::no, equations);
  const solve::Summary& summary = factorisation.summary();
  report.result.update({{"method", name_of(summary.method)},
                        {"factor_nonzeros", summary.factor_nonzeros},
                        {"flops", summary.flops},
                        {"analyse_seconds", summary.analyse_seconds},
                        {"factor_seconds", summary.factor_seconds},
                        {"solve_seconds", solution.seconds},
                        {"iterations", solution.iterations}});
  report.summary += fmt::format(
      "Method         {}, with {} entries in the factor\n"
      "Phases         analyse {:.3g} s, factor {:.3g} s, solve {:.3g} s\n"
      "Backward error {:.2g}\n",
      name_of(summary.method), summary.factor_nonzeros, summary.analyse_seconds, summary.factor_seconds,
      solution.seconds, solution.backward_error);
  describe_errors(runtime.ranks(), solution.backward_error, solution.forward_error, report);
  return std::move(solution.x);
}

std::vector<double> solve_system(Runtime& runtime, const PoissonFlags& flags, const poisson::Mesh& mesh,
                                 const poisson::Coefficients& coefficients, poisson::LinearSystem system,
                                 Report& report) {
  auto options = flags.subdomains.options(flags.method, flags.tolerance);
  const solve::Unrounded equations = poisson::unrounded_equations(mesh, coefficients);
  if (!options) return solve_directly(runtime, flags, std::move(system), equations, report);
  options->is_known_regular = true;
  std::optional<decomposition::Strips> strips;
  if (options->method == decomposition::Method::dirichlet_neumann) {
    strips = poisson::cut_into_strips(runtime, mesh, coefficients, options->subdomains.value_or(2));
  }
  decomposition::Result result = decomposition::solve(runtime, system.stiffness, system.load, *options,
                                                      strips ? &*strips : nullptr, equations);
  describe(runtime.ranks(), *options, result, report);
  return std::move(result.x);
}

void describe(const poisson::Mesh& mesh, const solve::SparseMatrix& matrix, Report& report) {
  report.result = {{"dimension", mesh.dimension()},
                   {"nodes", mesh.node_count()},
                   {"elements", mesh.cell_count()},
                   {"n", matrix.size},
                   {"entries", matrix.entries()}};
  report.summary =
      fmt::format("Mesh           {}: {} nodes, {} {}, {} unknowns\n", mesh.name, mesh.node_count(),
                  mesh.cell_count(), mesh.dimension() == 2 ? "triangles" : "tetrahedra", matrix.size);
}

void describe(const poisson::Solution& solution, const std::vector<std::string>& notes, Report& report) {
  const auto [least, greatest] = std::ranges::minmax(solution.u);
  report.result.update({{"min", least}, {"max", greatest}});
  report.summary += fmt::format("Solution       from {:.9g} to {:.9g}\n", least, greatest);
  if (!solution.error.empty()) {
    report.result.update({{"l2_error", solution.l2_error}, {"max_error", solution.max_error}});
    report.summary += fmt::format("Error          {:.4g} in L2, and at most {:.4g} at a node\n",
                                  solution.l2_error, solution.max_error);
  }
  report.result["notes"] = notes;
  for (const std::string& note : notes) report.summary += fmt::format("Note           {}\n", note);
}

std::int64_t bytes_held_by(const poisson::Mesh& mesh, const poisson::Coefficients& coefficients) {
  const auto bytes_of = [](const auto&... arrays) {
    return static_cast<std::int64_t>((std::span(arrays).size_bytes() + ...));
  };
  return bytes_of(mesh.points, mesh.node_tags, mesh.cells(), mesh.cells_around.starts,
                  mesh.cells_around.items) +
         bytes_of(coefficients.conductivities, coefficients.sources, coefficients.unknowns,
                  coefficients.fixed, coefficients.flux_loads, coefficients.free_nodes);
}

/// Of a singular matrix, although u is given on every part of the mesh.
std::string likely_cause(const poisson::Coefficients& coefficients) {
  const auto [least, greatest] = std::ranges::minmax(coefficients.conductivities);
  if (greatest < 1e6 * least) return "";
  return fmt::format(
      ". The conductivity spans a factor of {:.2g}, so rounding in the best conductor outweighs "
      "the flux through the worst; a smaller contrast is likely to give nearly the same u",
      greatest / least);
}

Report run(Runtime& runtime, const PoissonFlags& flags) {
  if (is_rehearsal(runtime)) require_direct_method(flags.method);
  Ranks& ranks = runtime.ranks();
  flags.subdomains.warn_of_unused(ranks, flags.method);
  Report report;
  const Stopwatch reading;
  std::optional<io::OutputFile> output;
  if (flags.mesh) formats::require_same_files(ranks, {*flags.mesh});
  poisson::Mesh mesh;
  ranks.together([&] {
    if (flags.output && ranks.rank() == 0 && !is_rehearsal(runtime)) output.emplace(*flags.output);
    mesh = flags.mesh ? poisson::read_mesh(*flags.mesh, flags.meaning)
                      : poisson::make_box(*flags.box, flags.dimension, &runtime);
  });
  report.read_seconds = reading.seconds();

  const Stopwatch solving;
  std::vector<std::string> notes;
  const poisson::Problem problem = choose_problem(flags, mesh, notes);
  const poisson::Coefficients coefficients = poisson::evaluate(problem, mesh);
  poisson::LinearSystem system = poisson::assemble(runtime, mesh, coefficients);
  describe(mesh, system.stiffness, report);
  report.result["assemble_seconds"] = solving.seconds();
  if (is_rehearsal(runtime)) {
    rehearse_factorisation(runtime, system.stiffness, direct_options(flags), report);
    report.rehearsal.host_bytes += bytes_held_by(mesh, coefficients);
    return report;
  }
  std::vector<double> x;
  try {
    x = solve_system(runtime, flags, mesh, coefficients, std::move(system), report);
  } catch (const solve::SingularMatrix& error) {
    throw solve::SingularMatrix(error.what() + likely_cause(coefficients));
  }
  const poisson::Solution solution = poisson::complete(problem, mesh, coefficients, x);
  describe(solution, notes, report);
  report.solve_seconds = solving.seconds();

  const Stopwatch writing;
  if (output) poisson::write_vtu(*output, mesh, solution);
  report.write_seconds = writing.seconds();
  return report;
}

}  // namespace

Command add_poisson_command(CommandLine& line) {
  Flags command = line.add_command("poisson", "Solve Poisson's equation with linear finite elements");
  const auto flags = std::make_shared<PoissonFlags>();
  declare(command, *flags);
  return {.flags = command,
          .check = [=] { check(*flags); },
          .run = [=](Runtime& runtime) { return run(runtime, *flags); },
          .sizes = {"nodes", "elements", "n", "method", "factor_nonzeros", "analyse_seconds"}};
}

}  // namespace triga::cli
