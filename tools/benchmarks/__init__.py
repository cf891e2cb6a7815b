"""The benchmarks behind tools/bench.

A solver joins with a package that has a `ROWS` table like the one in `mdp`, and its name in `SOLVERS`.
"""

SOLVERS = ["mdp", "gemm", "advect", "solve", "hydro", "vectors", "models", "checkpoints", "growth"]
