"""A compiler launcher: reuse_object.py BUILD COMPILER ARGUMENT...

Where the build under test ran the very same command, but for its own folder, this copies the object.
ccache cannot, since the paths of generated sources differ.
"""

import json
import os
import shlex
import shutil
import sys
from pathlib import Path

FETCHED = "_deps/triga-build"


def without_dependency_file(words):
    start = words.index("-MD")  # -MD -MT OBJECT -MF FILE
    return words[:start] + words[start + 5 :]


build, *command = sys.argv[1:]
there = [
    word.replace(f"{Path.cwd()}/{FETCHED}", build).removeprefix(f"{FETCHED}/")
    for word in without_dependency_file(command)
]
entries = json.loads(Path(build, "compile_commands.json").read_text())
if any(shlex.split(entry["command"]) == there for entry in entries if there[-1] in entry["command"]):
    shutil.copy(Path(build, there[there.index("-o") + 1]), command[command.index("-o") + 1])
else:
    os.execvp(command[0], command)
