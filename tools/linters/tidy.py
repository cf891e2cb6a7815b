"""Runs clang-tidy on the given sources in parallel, from the project's root.

Most of its time goes to parsing the standard headers, so it checks the units that the build compiles.
A unit that passed is not checked again until a file it read, its flags or the checks change.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# From version 21 on the checks skip system headers, which makes them about three times as fast.
TIDY = "clang-tidy-22"
DATABASE = Path("build/compile_commands.json")
INCLUDE = re.compile(r'^#include "(.+)"$', re.MULTILINE)


def parsing_flags(command: str) -> list[str]:
    """The flags that change what is parsed. Clang refuses some of GCC's others."""
    flags: list[str] = []
    words = iter(shlex.split(command))
    for word in words:
        if word == "-isystem":
            flags += [word, next(words)]
        elif word.startswith(("-I", "-D", "-U", "-std=", "-mavx", "-mfma")):
            flags.append(word)
    return flags


def digest_of(files: list[str]) -> str:
    digest = hashlib.sha256()
    for file in map(Path, files):
        digest.update(file.read_bytes() if file.exists() else b"missing")
    return digest.hexdigest()


def still_passes(record: Path) -> bool:
    try:
        files, digest = json.loads(record.read_text())
    except (OSError, ValueError):
        return False
    return bool(digest_of(files) == digest)


def check(sources: list[Path], flags: list[str], version: str) -> bool:
    key = hashlib.sha256(repr([version, sources, flags]).encode()).hexdigest()
    record = Path(os.environ["TRIGA_CACHE"]) / "tidy" / key
    if still_passes(record):
        return True

    start = time.time()
    read = {
        str(path) for source in sources for path in (source, *(up / ".clang-tidy" for up in source.parents))
    }
    # This lists every header that is read; -H leaves out those behind -include.
    listing = ["-Xclang", "-header-include-file", "-Xclang", "/dev/stderr", "-Xclang", "-sys-header-deps"]
    earlier = [word for source in sources[:-1] for word in ("-include", str(source))]
    command = [TIDY, "--quiet", str(sources[-1]), "--", *listing, *flags, *earlier]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    if run.returncode != 0:
        print(run.stdout or run.stderr, flush=True)
        return False
    read.update(line for line in run.stderr.splitlines() if line.startswith("/") and Path(line).is_file())
    files = sorted(read)
    edited_meanwhile = any(file.exists() and file.stat().st_mtime > start for file in map(Path, files))
    if not edited_meanwhile:
        record.parent.mkdir(parents=True, exist_ok=True)
        record.write_text(json.dumps([files, digest_of(files)]))
    return True


def sources_of(unit: Path) -> list[Path]:
    return (
        [Path(name) for name in INCLUDE.findall(unit.read_text())] if unit.parent.name == "Unity" else [unit]
    )


def main(names: list[str]) -> int:
    wanted = {Path(name).resolve() for name in names if name.endswith(".cpp")}
    units = []
    for entry in json.loads(DATABASE.read_text()):
        sources = [source.resolve() for source in sources_of(Path(entry["file"]))]
        # The kernels' CPU loops are compiled only through generated sources.
        is_kernel = sources[0].suffix == ".cpp" and sources[0].parent.name == "kernels"
        if is_kernel or wanted.intersection(sources):
            units.append((sources, parsing_flags(entry["command"])))
    for source in sorted(wanted.difference(*(sources for sources, _ in units))):
        print(f"{source}: not part of this build, so not checked", file=sys.stderr)
    version = subprocess.check_output([TIDY, "--version"], text=True)
    with ThreadPoolExecutor(int(os.environ["TRIGA_JOBS"])) as pool:
        largest_first = sorted(units, key=lambda unit: -len(unit[0]))
        checks = [pool.submit(check, sources, flags, version) for sources, flags in largest_first]
    return 0 if checks and all(passed.result() for passed in checks) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
