"""Runs clang-tidy on the given sources in parallel, from the project's root.

A source that passed is not checked again until it, a header it read, its flags or the checks change.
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

TIDY = "clang-tidy-16"
DATABASE = Path("build/compile_commands.json")
HEADER_LINE = re.compile(r"^\.+ (.+)\n", re.MULTILINE)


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


def check(source: Path, flags: list[str], version: str) -> bool:
    # -H lists the headers as they are read.
    command = [TIDY, "--quiet", str(source), "--", "-H", *flags]
    key = hashlib.sha256(repr([version, command]).encode()).hexdigest()
    record = Path(os.environ["TRIGA_CACHE"]) / "tidy" / key
    if still_passes(record):
        return True

    start = time.time()
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    if run.returncode != 0:
        print(run.stdout or HEADER_LINE.sub("", run.stderr), flush=True)
        return False
    settings = [str(folder / ".clang-tidy") for folder in source.parents]
    files = sorted({str(source), *settings, *HEADER_LINE.findall(run.stderr)})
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
    with ThreadPoolExecutor(int(os.environ["TRIGA_JOBS"])) as pool:
        checks = [
            pool.submit(check, source, parsing_flags(commands[source]), version)
            for source in sources
            if source in commands
        ]
    return 0 if checks and all(passed.result() for passed in checks) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
