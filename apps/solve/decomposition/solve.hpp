#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "apps/solve/residual.hpp"
#include "apps/solve/sparse_types.hpp"
#include "runtime/runtime.hpp"

/// Domain decomposition: iterations whose steps are direct solves on subdomains. See docs/decomposition.md.
namespace triga::solve::decomposition {

enum class Method : std::uint8_t { schwarz, schur, dirichlet_neumann };
inline constexpr std::array<std::string_view, 3> method_names{"schwarz", "schur", "dirichlet-neumann"};

enum class Krylov : std::uint8_t { automatic, none, cg, gmres };
inline constexpr std::array<std::string_view, 4> krylov_names{"auto", "none", "cg", "gmres"};

/// How the Schur-complement method solves for the interface.
enum class Interface : std::uint8_t { automatic, direct, iterative };
inline constexpr std::array<std::string_view, 3> interface_names{"auto", "direct", "iterative"};

struct Options {
  Method method = Method::schwarz;
  /// Chosen from the size and the workers if not given. A small problem may get fewer.
  std::optional<int> subdomains;
  /// Layers of neighbours that a subdomain takes in.
  int overlap = 1;
  /// Subdomains take turns, colour by colour, and see each other's corrections.
  bool multiplicative = false;
  /// If not given, there is one unless the rows had to be reordered.
  std::optional<bool> coarse_space;
  /// `automatic` takes CG while the matrix seems definite, and otherwise GMRES.
  Krylov krylov = Krylov::automatic;
  Interface interface = Interface::automatic;
  /// The weight of the new interface values in Dirichlet-Neumann with no Krylov method.
  double relaxation = 0.5;
  /// The normwise backward error to reach, both as the system is given and once it is equilibrated.
  /// Refinement then aims at a forward error of 1,000 times as much.
  double tolerance = 1e-14;
  /// For each right-hand side.
  std::int64_t max_iterations = 2000;
  /// Iterations in a cycle of GMRES.
  std::int64_t restart = 200;
  /// The matrix is one of diffusion: regular, and with an inverse that is positive or nearly so. A much
  /// shorter trial solve then bounds that inverse.
  bool is_known_regular = false;
};

/// What Dirichlet-Neumann needs of a mesh: strips of cells, each of which touches only the two beside it.
struct Strips {
  int count = 0;
  /// The strips with this remainder by 2 get Neumann problems, and the others Dirichlet problems.
  int neumann_parity = 0;
  /// For each unknown. One that lies between two strips belongs to the Neumann one.
  std::vector<Index> strip_of;
  /// The matrix of the Neumann strips' cells alone. Its block for each of them is regular.
  SparseMatrix neumann;
};

/// What was built.
struct Summary {
  int subdomains = 0;
  /// Groups of subdomains that take turns; 1 unless multiplicative.
  int colours = 1;
  Index coarse_unknowns = 0;
  Index interface_unknowns = 0;
  bool interface_is_factored = false;
  /// Over all subdomains, with the coarse or the interface problem.
  std::int64_t factor_nonzeros = 0;
};

struct Result {
  /// Laid out as the right-hand sides were.
  std::vector<double> x;
  /// |b - A x| / (|A| |x| + |b|) in the infinity norm, and an estimate of |x - exact| / |x|. They and
  /// `iterations` are the most of any right-hand side.
  double backward_error = 0;
  double forward_error = 0;
  std::int64_t iterations = 0;
  /// The one that finished; never `automatic`.
  Krylov krylov = Krylov::none;
  Summary summary;
  double analyse_seconds = 0;
  double factor_seconds = 0;
  double solve_seconds = 0;
};

/// Throws `InputError` for a value out of range.
void validate(const Options& options);

/// Collective: all ranks give the same matrix and right-hand sides, one after the other, and get the same
/// result. Only Dirichlet-Neumann needs `strips`. Throws `SingularMatrix`, or `Error` if the tolerance is
/// missed or no digit is correct.
Result solve(Runtime& runtime, const SparseMatrix& matrix, std::span<const double> b,
             const Options& options = {}, const Strips* strips = nullptr, const Unrounded& unrounded = {});

}  // namespace triga::solve::decomposition
