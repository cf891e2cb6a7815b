"""An installation has only the public headers and what they include, and each compiles alone."""

import functools
import os
import re
import shutil
import subprocess

import pytest

from installations import ROOT, build_folder, run

COMPILE = (os.environ.get("CXX", "c++"), "-std=c++20", "-I.")
# Most of the time would go to parsing these again and again. The slowest comes first.
COMMON = ("runtime/runtime.hpp", "filesystem", "runtime/codelet.hpp")


@pytest.fixture(scope="module")
def headers(triga, tmp_path_factory):
    prefix = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", build_folder(triga), "--prefix", prefix, "--component", "development")
    return prefix / "include/triga"


def names_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*.*")}


@functools.cache
def included_by(header, folder):
    """Directly or not. A header that is not installed fails here."""
    text = (folder / header).read_text()
    own = re.findall(r'^#include "(.+)"', text, re.MULTILINE)
    standard = re.findall(r"^#include <(.+)>", text, re.MULTILINE)
    return {*own, *standard}.union(*(included_by(each, folder) for each in own))


def errors_of(header, folder, *flags):
    source = f'#include "{header}"'
    command = [*COMPILE, *flags, "-fsyntax-only", "-xc++", "-"]
    return subprocess.run(command, input=source, cwd=folder, capture_output=True, text=True).stderr


def test_few_are_installed_and_among_them_all_that_the_manual_says_to_include(headers):
    installed = names_in(headers)
    assert len(installed) <= 110
    pages = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md") if page.stem != "architecture")
    named = set(re.findall(r"\b(?:apps|codelets|perfmodels|runtime|tools)/[a-z_/]+\.hpp", pages))
    assert "runtime/grid_field.hpp" in named
    assert named <= installed


def test_each_compiles_alone(headers, tmp_path):
    """One that includes a common header anyway gets it first, precompiled."""
    precompiled = {name: tmp_path / f"{index}.hpp" for index, name in enumerate(COMMON)}
    for name, file in precompiled.items():
        file.write_text(f'#include "{name}"')
        run(*COMPILE, "-xc++-header", file, "-o", f"{file}.gch", cwd=headers)
    errors = {}
    # nvcc compiles define_cuda.cuh alone, as the first line of each project's kernels.
    for header in sorted(name for name in names_in(headers) if not name.endswith(".cuh")):
        fitting = [file for name, file in precompiled.items() if name in included_by(header, headers)]
        flags = ("-Winvalid-pch", "-include", fitting[0]) if fitting else ()
        errors[header] = errors_of(header, headers, *flags)
    assert {header: text for header, text in errors.items() if text} == {}


@pytest.mark.parametrize(
    ("header", "line"),
    [
        ("runtime/checksum.hpp", "#include <span>"),
        ("runtime/progress.hpp", '#include "runtime/support/stopwatch.hpp"'),
    ],
)
def test_a_missing_include_is_noticed(headers, tmp_path, header, line):
    copy = shutil.copytree(headers, tmp_path / "copy")
    (copy / header).write_text((headers / header).read_text().replace(line, ""))
    assert "error" in errors_of(header, copy)
