"""Runs `triga advect`, and reads and writes its files."""

import json
import re
import subprocess
from pathlib import Path

import numpy as np

from driver import Triga
from mpdata import Field


def advect(triga: Triga, *arguments: object, **how: object) -> tuple[dict[str, Field], dict]:
    """The arrays and the report of a run."""
    output = triga.folder / "tracers.npz"
    output.unlink(missing_ok=True)
    report = triga.report("advect", *arguments, "-o", output, **how)
    with np.load(output) as arrays:
        return dict(arrays), report


def psi_after(triga: Triga, *arguments: object, **how: object) -> Field:
    return advect(triga, *arguments, **how)[0]["psi"]


def refusal(triga: Triga, *arguments: object, **how: object) -> str:
    """The message of a run that must end with status 2 and leave an earlier output as it was."""
    output = triga.folder / "earlier.npz"
    output.write_text("earlier")
    run = triga.run("advect", *arguments, "-o", output, status=2, **how)
    assert output.read_text() == "earlier"
    assert not list(triga.folder.glob(".triga-*"))
    return run.stderr


def write_netcdf(path: Path, variables: dict[str, tuple], kind: str = "classic") -> Path:
    """Each variable is (type, dimensions, values, attributes in CDL). `time` is unlimited."""
    lengths, declarations, data = {}, [], []
    for name, (type_name, dimensions, values, *attributes) in variables.items():
        lengths |= zip(dimensions.split(), np.shape(values), strict=True)
        along = f"({', '.join(dimensions.split())})" if dimensions else ""
        declarations.append(f"{type_name} {name}{along};")
        declarations += [f"{name}:{attribute};" for attribute in attributes]
        if type_name != "char":
            data.append(f"{name} = {json.dumps(np.ravel(values).tolist())[1:-1]};")
    sizes = [f"{name} = {'UNLIMITED' if name == 'time' else length};" for name, length in lengths.items()]
    text = "\n".join(
        ["netcdf file {", "dimensions:", *sizes, "variables:", *declarations, "data:", *data, "}"]
    )
    subprocess.run(["ncgen", "-k", kind, "-o", path], input=text, text=True, check=True)
    return path


def dump(path: Path, *options: str) -> str:
    return subprocess.run(["ncdump", *options, path], capture_output=True, text=True, check=True).stdout


def read_netcdf(path: Path, name: str) -> Field:
    """A variable's values, flattened."""
    values = re.search(rf"\ndata:.*\s{name} =(.*?);", dump(path, "-p", "9,17", "-v", name), re.DOTALL)
    return np.array(values[1].replace("_", "nan").split(","), dtype=float)
