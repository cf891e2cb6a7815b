"""The benchmarks behind tools/bench.

A solver joins with a package that has a `ROWS` table like the one in `mdp`, and its name in `SOLVERS`. A
row must miss its target, or fail, when what it measures did not take place. `manual.HEADLINES` names the
few figures that go into the manual.
"""

SOLVERS = ["mdp", "gemm", "advect", "solve", "hydro", "vectors", "models", "checkpoints", "growth"]
