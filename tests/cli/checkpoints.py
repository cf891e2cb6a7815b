"""Watches and stops runs that keep checkpoints."""

import contextlib
import os
import re
import shutil
import time
from pathlib import Path

import numpy as np

from driver import IS_MPICH, PATIENCE_SECONDS, RANK

# They tell of the tiles or of the run's past, and not of the answer.
INCIDENTAL = ("resumed_from", "model_bytes", "steps_per_exchange")
PART = re.compile(rb"checkpoint-\d+-\w+\.(?:state|history)-\d+")


def listing(folder):
    return {path.name for path in folder.iterdir()} if folder.is_dir() else set()


def manifests(folder):
    """The oldest first."""
    return sorted(name for name in listing(folder) if name.endswith(".manifest"))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def wait_for(condition, process):
    """Returns False if the process ends first."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        if process.poll() is not None:
            return False
        time.sleep(0.0005)
    return True


@contextlib.contextmanager
def running(triga, *arguments, **how):
    with triga.start(*arguments, **how) as process:
        try:
            yield process
        finally:
            process.terminate()


def children_of(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for task in lists for child in task.read_text().split()]


def rank_processes(process):
    """By rank, once the launcher has started them all."""
    if "mpirun" not in process.args:
        return [process.pid]
    found = {}
    for parent in children_of(process.pid) if IS_MPICH else [process.pid]:
        for child in children_of(parent):
            environment = Path(f"/proc/{child}/environ").read_bytes()
            found[int(re.search(rf"\b{RANK}=(\d+)".encode(), environment)[1])] = child
    return [found[rank] for rank in sorted(found)]


def answer(triga, arguments, output, **how):
    """All that a run gives, to compare, and its position of resuming. `output` gets a folder of its own."""
    output.parent.mkdir(exist_ok=True)
    result = triga.report(*arguments, "-o", output, **how)["result"]
    files = contents(output.parent)
    if output.suffix == ".npz":  # The archive holds the time of day.
        with np.load(output) as arrays:
            files[output.name] = {name: array.tobytes() for name, array in arrays.items()}
    return ({key: result[key] for key in result.keys() - INCIDENTAL}, files), result["resumed_from"]


def record(triga, arguments, folder, **how):
    """Runs to the end, and returns a folder for each checkpoint that could be caught on the way."""
    live, kept = folder / "live", folder / "kept"
    kept.mkdir(parents=True)
    seen = set()

    def catch():
        for name in listing(live) - seen:
            seen.add(name)
            with contextlib.suppress(FileNotFoundError):
                os.link(live / name, kept / name)

    flags = ("--checkpoint", live, "--checkpoint-every", 0)
    with running(triga, *arguments, *flags, **how) as process:
        wait_for(catch, process)
        assert process.returncode == 0, process.stderr.read()
    catch()

    def alone(manifest):
        needed = [manifest, *(name.decode() for name in PART.findall((kept / manifest).read_bytes()))]
        if not all((kept / name).exists() for name in needed):
            return None
        (folder / manifest).mkdir()
        for name in needed:
            shutil.copy(kept / name, folder / manifest)
        return folder / manifest

    return [each for each in map(alone, manifests(kept)) if each]
