#include "tools/cli/commands/decomposition_flags.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "apps/solve/accuracy.hpp"
#include "apps/solve/sparse_types.hpp"
#include "runtime/support/log.hpp"
#include "tools/cli/values.hpp"

namespace triga::cli {
namespace {

namespace decomposition = solve::decomposition;
using decomposition::Krylov;
using decomposition::Method;

std::vector<std::string> as_strings(std::span<const std::string_view> names) {
  return {names.begin(), names.end()};
}

std::string describe_method(const decomposition::Options& options, const decomposition::Summary& summary) {
  const std::string coarse = summary.coarse_unknowns > 0 ? ", coarse space" : ", no coarse space";
  std::string schwarz = options.multiplicative
                            ? fmt::format("multiplicative Schwarz in {} colours, overlap {}{}",
                                          summary.colours, options.overlap, coarse)
                            : fmt::format("additive Schwarz, overlap {}{}", options.overlap, coarse);
  if (options.method == Method::schwarz) return schwarz;
  if (options.method == Method::dirichlet_neumann)
    return fmt::format("Dirichlet-Neumann, {} interface unknowns", summary.interface_unknowns);
  return fmt::format("Schur complement of {} unknowns, {}", summary.interface_unknowns,
                     summary.interface_is_factored ? "factored" : "with " + schwarz);
}

}  // namespace

std::vector<std::string> DecompositionFlags::method_names(bool has_mesh) {
  std::vector<std::string> names = as_strings(solve::method_names);
  names.insert(names.end(), decomposition::method_names.begin(),
               decomposition::method_names.end() - (has_mesh ? 0 : 1));
  return names;
}

void DecompositionFlags::declare(Flags& command, bool has_mesh) {
  command_ = command;
  command.group("Domain decomposition");
  command.value("--subdomains", "N", options_.subdomains, "How many (default: by the size and the workers)");
  command.value("--overlap", "N", options_.overlap, "Layers of neighbours in each (default 1)");
  command.toggle("--multiplicative", options_.multiplicative,
                 "Subdomains take turns, by colour (default: additive)");
  command.value("--coarse", "WHEN", coarse_, "Use a coarse space (default auto)")
      .one_of({"auto", "on", "off"});
  command.value("--krylov", "NAME", krylov_, "What the method preconditions (default auto)")
      .one_of(as_strings(decomposition::krylov_names));
  command.value("--interface", "HOW", interface_, "How schur solves for it (default auto)")
      .one_of(as_strings(decomposition::interface_names));
  if (has_mesh) {
    command.value("--relaxation", "THETA", options_.relaxation,
                  "Of dirichlet-neumann with --krylov none (default 0.5)");
  }
  command.value("--max-iterations", "N", options_.max_iterations, "Give up after this many (default 2000)");
  command.value("--restart", "N", options_.restart, "Iterations in a cycle of GMRES (default 200)");
}

std::optional<decomposition::Options> DecompositionFlags::options(const std::string& method,
                                                                  double tolerance) const {
  decomposition::Options options = options_;
  options.tolerance = tolerance;
  decomposition::validate(options);
  if (std::ranges::count(decomposition::method_names, method) == 0) return std::nullopt;
  options.method = choice_of<Method>(decomposition::method_names, method);
  options.krylov = choice_of<Krylov>(decomposition::krylov_names, krylov_);
  options.interface = choice_of<decomposition::Interface>(decomposition::interface_names, interface_);
  if (coarse_ != "auto") options.coarse_space = coarse_ == "on";
  return options;
}

void DecompositionFlags::warn_of_unused(const Ranks& ranks, const std::string& method) const {
  const auto warn_unless = [&](bool is_used, std::initializer_list<const char*> names, const char* needed) {
    for (const char* name : names) {
      if (!is_used && ranks.rank() == 0 && command_->has(name))
        log::warning("{} does nothing without {}", name, needed);
    }
  };
  const bool is_algebraic = method == "schwarz" || method == "schur";
  warn_unless(is_algebraic || method == "dirichlet-neumann",
              {"--subdomains", "--krylov", "--max-iterations", "--restart"}, "a --method with subdomains");
  warn_unless(is_algebraic, {"--overlap", "--multiplicative", "--coarse"}, "--method schwarz or schur");
  warn_unless(method == "schur", {"--interface"}, "--method schur");
  if (options_.relaxation != decomposition::Options{}.relaxation) {
    warn_unless(method == "dirichlet-neumann" && krylov_ == "none", {"--relaxation"},
                "--method dirichlet-neumann --krylov none");
  }
}

void describe_errors(const Ranks& ranks, double backward_error, double forward_error, Report& report) {
  // JSON has no infinity.
  const double finite_error = std::min(forward_error, std::numeric_limits<double>::max());
  report.result.update({{"backward_error", backward_error}, {"forward_error", finite_error}});
  report.summary += fmt::format("Forward error  {}\n", solve::describe_forward_error(forward_error));
  if (const auto loss = solve::lost_digits(forward_error); loss && ranks.rank() == 0)
    log::warning("{}", *loss);
}

void describe(const Ranks& ranks, const decomposition::Options& options, const decomposition::Result& result,
              Report& report) {
  const decomposition::Summary& summary = result.summary;
  const std::string_view krylov = decomposition::krylov_names.at(static_cast<std::size_t>(result.krylov));
  report.result.update({{"method", decomposition::method_names.at(static_cast<std::size_t>(options.method))},
                        {"factor_nonzeros", summary.factor_nonzeros},
                        {"analyse_seconds", result.analyse_seconds},
                        {"factor_seconds", result.factor_seconds},
                        {"solve_seconds", result.solve_seconds},
                        {"iterations", result.iterations},
                        {"krylov", krylov},
                        {"subdomains", summary.subdomains},
                        {"colours", summary.colours},
                        {"coarse_unknowns", summary.coarse_unknowns},
                        {"interface_unknowns", summary.interface_unknowns},
                        {"interface_factored", summary.interface_is_factored}});
  report.summary += fmt::format(
      "Method         {}\n"
      "Subdomains     {}, with {} entries in all factors\n"
      "Iterations     {}{}\n"
      "Phases         analyse {:.3g} s, factor {:.3g} s, solve {:.3g} s\n"
      "Backward error {:.2g}\n",
      describe_method(options, summary), summary.subdomains, summary.factor_nonzeros, result.iterations,
      result.krylov == Krylov::none ? "" : fmt::format(" of {}", krylov), result.analyse_seconds,
      result.factor_seconds, result.solve_seconds, result.backward_error);
  describe_errors(ranks, result.backward_error, result.forward_error, report);
}

}  // namespace triga::cli
