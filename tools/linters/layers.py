"""Checks that includes point one way. Takes paths relative to the project's root, from there."""

import posixpath
import re
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

MAY_INCLUDE = {
    "runtime": {"runtime"},
    "codelets": {"codelets", "runtime"},
    "apps": {"apps", "codelets", "runtime"},
    "perfmodels": {"perfmodels", "codelets", "runtime"},
    "tools": {"tools", "apps", "perfmodels", "codelets", "runtime"},
}
FOLDERS = {*MAY_INCLUDE, "tests", "examples"}
# Any other folder of these two layers belongs to one solver.
SHARED = {"apps": {"dense", "formats", "krylov", "sparse"}, "codelets": {"dense", "sparse"}}
BACKEND_HEADER = re.compile(r"(.*/)?(starpu\w*|mpi|mpi-ext|hwloc)\.h|hwloc/.*")
BACKEND_LAYERS = {"runtime", "perfmodels"}
INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^>"]+)[>"]')


def solver_of(path: PurePosixPath) -> str | None:
    layer, *rest = path.parts
    if layer in SHARED and len(rest) > 1 and rest[0] not in SHARED[layer]:
        return rest[0]
    return None


def objection(source: PurePosixPath, header: str) -> str | None:
    """Why `source` may not include `header`, if it may not."""
    layer = source.parts[0]
    if layer not in MAY_INCLUDE:
        return None
    if BACKEND_HEADER.fullmatch(header) and layer not in BACKEND_LAYERS:
        return "only runtime/ and perfmodels/ include StarPU, MPI or hwloc"
    target = PurePosixPath(posixpath.normpath(source.parent / header) if header.startswith(".") else header)
    if target.parts[0] not in FOLDERS:
        return None
    if target.parts[0] not in MAY_INCLUDE[layer]:
        return f"{layer}/ may not depend on {target.parts[0]}/"
    if layer in SHARED and solver_of(target) not in (None, solver_of(source)):
        return f"this belongs to the {solver_of(target)} solver; move what is shared to a shared folder"
    return None


def violations(source: str) -> Iterator[str]:
    for number, line in enumerate(Path(source).read_text(encoding="utf-8").splitlines(), start=1):
        if (include := INCLUDE.match(line)) and (reason := objection(PurePosixPath(source), include[1])):
            yield f"{source}:{number}: {include[1]}: {reason}"


if __name__ == "__main__":
    sys.exit("\n".join(message for source in sys.argv[1:] for message in violations(source)) or None)
