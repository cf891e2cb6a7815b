"""Runs clang-tidy on the given sources in parallel, from the project's root.

Most of its time goes to parsing the standard headers, so the sources of a folder are checked as one unit.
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
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# From version 21 on the checks skip system headers, which makes them about three times as fast.
TIDY = "clang-tidy-22"
DATABASE = Path("build/compile_commands.json")
COMPILE_ERROR = re.compile(r"^(.+?):\d+:\d+: error: .*\[clang-diagnostic-error\]$", re.MULTILINE)


def parsing_flags(command: str) -> list[str]:
    """The flags that change what is parsed. Clang refuses some of GCC's others."""
    flags: list[str] = []
    words = iter(shlex.split(command))
    for word in words:
        if word in ("-isystem", "-include"):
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


def tidy_command(sources: list[Path], flags: list[str], *options: str) -> list[str]:
    earlier = [word for source in sources[:-1] for word in ("-include", str(source))]
    return [TIDY, "--quiet", *options, str(sources[-1]), "--", *flags, *earlier]


def units_of(sources: list[Path], flags: list[str]) -> list[list[Path]]:
    """Sets apart the sources whose private names clash with an earlier one's."""
    if len(sources) == 1:
        return [sources]
    parse_only = tidy_command(sources, flags, "--checks=-*,misc-misplaced-const")
    run = subprocess.run(parse_only, capture_output=True, text=True, check=False)
    blamed = {Path(name).resolve() for name in COMPILE_ERROR.findall(run.stdout)}
    if not blamed:
        return [sources]
    apart = [source for source in sources[1:] if source in blamed] or sources[len(sources) // 2 :]
    return units_of([source for source in sources if source not in apart], flags) + units_of(apart, flags)


def check(sources: list[Path], flags: list[str], version: str) -> bool:
    key = hashlib.sha256(repr([version, sources, flags]).encode()).hexdigest()
    record = Path(os.environ["TRIGA_CACHE"]) / "tidy" / key
    if still_passes(record):
        return True

    start = time.time()
    read = {
        str(path) for source in sources for path in (source, *(up / ".clang-tidy" for up in source.parents))
    }
    passed = True
    for unit in units_of(sources, flags):
        # This lists every header that is read; -H leaves out those behind -include.
        listing = ["-Xclang", "-header-include-file", "-Xclang", "/dev/stderr", "-Xclang", "-sys-header-deps"]
        run = subprocess.run(
            tidy_command(unit, [*listing, *flags]), capture_output=True, text=True, check=False
        )
        read.update(line for line in run.stderr.splitlines() if line.startswith("/") and Path(line).is_file())
        if run.returncode != 0:
            print(run.stdout or run.stderr, flush=True)
            passed = False
    if not passed:
        return False
    files = sorted(read)
    edited_meanwhile = any(file.exists() and file.stat().st_mtime > start for file in map(Path, files))
    if not edited_meanwhile:
        record.parent.mkdir(parents=True, exist_ok=True)
        record.write_text(json.dumps([files, digest_of(files)]))
    return True


def main(names: list[str]) -> int:
    commands = {Path(entry["file"]).resolve(): entry["command"] for entry in json.loads(DATABASE.read_text())}
    sources = [Path(name).resolve() for name in names if name.endswith(".cpp")]
    for source in sources:
        if source not in commands:
            print(f"{source}: not part of this build, so not checked", file=sys.stderr)
    # Some headers, such as the kernels' CPU loops, are compiled only through generated sources.
    build = DATABASE.parent.resolve()
    sources += [source for source in commands if source.suffix == ".cpp" and source.is_relative_to(build)]
    version = subprocess.check_output([TIDY, "--version"], text=True)
    groups: dict[tuple[Path, tuple[str, ...]], list[Path]] = defaultdict(list)
    for source in sorted(set(sources) & set(commands)):
        # A generated source defines its kernels by including their header first, so it must stand alone.
        place = source if source.is_relative_to(build) else source.parent
        groups[place, tuple(parsing_flags(commands[source]))].append(source)
    with ThreadPoolExecutor(int(os.environ["TRIGA_JOBS"])) as pool:
        largest_first = sorted(groups.items(), key=lambda group: -len(group[1]))
        checks = [pool.submit(check, members, list(flags), version) for (_, flags), members in largest_first]
    return 0 if checks and all(passed.result() for passed in checks) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
