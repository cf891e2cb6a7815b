"""Checks that includes point one way, and that no folder is crowded.

Takes paths relative to the project's root, from there.
"""

import posixpath
import re
import sys
from collections import Counter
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
SHARED = {"apps": {"dense", "formats", "krylov", "sparse"}, "codelets": {"dense", "sparse", "stencil"}}
# A room of runtime/ may include itself and those before it.
ROOMS = (
    "support",
    "io",
    "kernel",
    "comm",
    "machine",
    "models",
    "trace",
    "engine",
    "dry_run",
    "balance",
    "vectors",
    "grid",
    "checkpoint",
)
# The only files directly in runtime/, and the rooms that they count as part of.
PUBLIC_HEADERS = {
    "support": "box checksum error interruption progress",
    "io": "sealed_file",
    "kernel": "buffer codelet launcher",
    "comm": "all_reduce ranks",
    "machine": "options",
    "engine": "fetch guest host_task runtime",
    "dry_run": "rehearsal",
    "balance": "balance homes tiling",
    "vectors": "exact_sum gathered_vector reduction tiled_vector",
    "grid": "grid_field grid_partition grid_rounds tiled_grid",
    "checkpoint": "checkpoint fingerprint",
}
ROOM_OF_HEADER = {f"{name}.hpp": room for room, names in PUBLIC_HEADERS.items() for name in names.split()}
# The simulator is a module of its own, with another StarPU and another MPI.
LIBRARIES = {
    "StarPU": (r"(.*/)?starpu\w*\.h", ("runtime/engine", "perfmodels/simulator")),
    "MPI": (r"(.*/)?(mpi|mpi-ext)\.h", ("runtime/comm", "runtime/engine", "perfmodels/simulator")),
    "hwloc": (r"(.*/)?hwloc\.h|hwloc/.*", ("runtime/machine",)),
}
MOST_SOURCES = 45
INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^>"]+)[>"]')


def solver_of(path: PurePosixPath) -> str | None:
    layer, *rest = path.parts
    if layer in SHARED and len(rest) > 1 and rest[0] not in SHARED[layer]:
        return rest[0]
    return None


def room_of(path: PurePosixPath) -> str | None:
    """Of a path in runtime/."""
    return (
        path.parts[1] if path.parts[1] in ROOMS and len(path.parts) > 2 else ROOM_OF_HEADER.get(path.parts[1])
    )


def objection(source: PurePosixPath, header: str) -> str | None:
    """Why `source` may not include `header`, if it may not."""
    layer = source.parts[0]
    if layer not in MAY_INCLUDE:
        return None
    for library, (pattern, folders) in LIBRARIES.items():
        if re.fullmatch(pattern, header) and not any(map(source.is_relative_to, folders)):
            return f"{library} may be included only in {', '.join(folder + '/' for folder in folders)}"
    target = PurePosixPath(posixpath.normpath(source.parent / header) if header.startswith(".") else header)
    if target.parts[0] not in FOLDERS:
        return None
    if target.parts[0] not in MAY_INCLUDE[layer]:
        return f"{layer}/ may not depend on {target.parts[0]}/"
    if layer in SHARED and solver_of(target) not in (None, solver_of(source)):
        return f"this belongs to the {solver_of(target)} solver; move what is shared to a shared folder"
    if layer == "runtime" and (own := room_of(source)) and (other := room_of(target)):
        return f"{own}/ may not depend on {other}/" if ROOMS.index(other) > ROOMS.index(own) else None
    return None


def violations(source: str) -> Iterator[str]:
    if source.startswith("runtime/") and room_of(PurePosixPath(source)) is None:
        yield f"{source}: is neither a public header nor in a room of runtime/"
    for number, line in enumerate(Path(source).read_text(encoding="utf-8").splitlines(), start=1):
        if (include := INCLUDE.match(line)) and (reason := objection(PurePosixPath(source), include[1])):
            yield f"{source}:{number}: {include[1]}: {reason}"


def crowded_folders(sources: list[str]) -> Iterator[str]:
    for folder, count in Counter(map(posixpath.dirname, sources)).items():
        if count > MOST_SOURCES:
            yield f"{folder}/: holds {count} sources; split it by subject"


if __name__ == "__main__":
    found = [message for source in sys.argv[1:] for message in violations(source)]
    sys.exit("\n".join([*found, *crowded_folders(sys.argv[1:])]) or None)
