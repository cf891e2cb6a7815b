"""A project in C alone builds the manual's example, today's and release 0.1's, against an installation."""

import re

import pytest

from driver import ROOT
from installations import FIRST_MANUAL, hiding, install_and_move, run

PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(Example C)
find_package(Triga REQUIRED)
add_executable(found example.c)
target_link_libraries(found PRIVATE Triga::c)
"""
EXAMPLES = {
    "today": re.search(r"```c\n(.*?)```", (ROOT / "docs/c-interface.md").read_text(), re.DOTALL)[1],
    "0.1": (FIRST_MANUAL / "example.c").read_text(),
}


@pytest.fixture(scope="module")
def prefix(triga, tmp_path_factory):
    return install_and_move(triga, tmp_path_factory.mktemp("installed"))


@pytest.mark.parametrize("manual", EXAMPLES)
def test_c_programs_link_by_cmake_or_by_hand(triga, prefix, tmp_path, manual):
    source = tmp_path / "example.c"
    source.write_text(EXAMPLES[manual])
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    build, library = tmp_path / "build", prefix / "lib"
    exported = run("nm", "--dynamic", "--defined-only", "--just-symbols", library / "libtriga.so").split()
    assert set(exported) == set(re.findall(r"(triga_\w+)\(", (prefix / "include/triga.h").read_text()))
    if "libasan" in run("ldd", library / "libtriga.so"):
        pytest.skip("a program without sanitizers cannot load this build")
    run("cmake", "-S", tmp_path, "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", build)
    run(
        "cc",
        source,
        f"-I{prefix}/include",
        f"-L{library}",
        f"-Wl,-rpath,{library}",
        "-ltriga",
        "-o",
        build / "plain",
    )
    for program in ("found", "plain"):
        assert run(*hiding(), build / program, env=triga.environment, cwd=tmp_path) == "x = 1 2 3\nx'x = 14\n"
