"""The manual's commands run and print what it shows, and what it names exists.

A page's `sh` and `python` blocks run in order, in a folder that starts with `examples/` and `build/triga`.
Each `sh` block is a new shell, and the `python` blocks share their variables.

- A `text` block is output of the block above it. It may leave lines out, `...` stands for any text, and
  times are not compared.
- A block that must fail ends with the comment `# exit status N`.
- A block that cannot run here opens with the comment `# Needs ...`. Its flags are still checked.
"""

import contextlib
import functools
import io
import multiprocessing
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest

from driver import PATIENCE_SECONDS, ROOT, Triga
from pages import Page, first_missing_line

PROGRAM = Path(os.environ.get("TRIGA_PROGRAM", ROOT / "build/triga")).resolve()
PYTHON_PACKAGES = PROGRAM.parent / "python"
PATHS = [*ROOT.glob("README.md"), *ROOT.glob("CONTRIBUTING.md"), *sorted(ROOT.glob("docs/*.md"))]
# Their first task is to compile Triga or a program on it, which other tests do.
ABOUT_BUILDING = {"README", "CONTRIBUTING", "building", "installing", "performance"}
ABOUT_THE_LIBRARY = {"tutorial", "runtime", "grid", "device-matrix", "c-interface"}
LANGUAGES = {"", "c", "cmake", "cpp", "json", "python", "sh", "text", "toml"}
SOURCE_PATH = re.compile(r"(?:apps|cmake|codelets|docs|examples|perfmodels|runtime|tests|tools)/[\w./*-]*")
TRIGA_COMMAND = re.compile(r"(?:^|[\s(])(?:\S*(?:build|bin)/)?triga +([^|;&#)\n]*)", re.MULTILINE)

python_variables = {}


@pytest.fixture(params=PATHS, ids=lambda path: path.name)
def page(request):
    return Page(request.param)


@pytest.fixture
def readers_folder(tmp_path, tmp_path_factory, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "build").mkdir()
    (tmp_path / "build/triga").symlink_to(PROGRAM)
    for name, value in Triga(PROGRAM, tmp_path_factory.mktemp("triga")).environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("PATH", f"{tmp_path / 'build'}:{Path(sys.executable).parent}", prepend=":")
    monkeypatch.setenv("PYTHONPATH", str(PYTHON_PACKAGES))
    monkeypatch.setenv("OMPI_MCA_rmaps_base_oversubscribe", "1")
    monkeypatch.syspath_prepend(PYTHON_PACKAGES)
    monkeypatch.chdir(tmp_path)


def run_shell(block, place):
    done = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", block.text],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=PATIENCE_SECONDS,
    )
    assert done.returncode == block.status, f"{place}\n{block.text}\n{done.stdout}"
    return done.stdout


def run_python(block, place):
    with contextlib.redirect_stdout(io.StringIO()) as printed, contextlib.redirect_stderr(printed):
        exec(compile(block.text, place, "exec"), python_variables)
    return printed.getvalue()


@functools.cache
def help_of(*command):
    """A command's flags and subcommands."""
    text = subprocess.check_output([PROGRAM, *command, "--help"], encoding="utf-8")
    names = re.findall(r"^  (-\S+)", text, re.MULTILINE)
    subcommands = re.findall(r"^  ([a-z]+)  ", text.partition("\nSubcommands:")[2], re.MULTILINE)
    return {flag for name in names for flag in name.split(",")} | {"-vv"}, set(subcommands)


def unknown_words(arguments):
    """The commands and flags that the program lacks."""
    command = ()
    for word in arguments.split():
        flags, subcommands = help_of(*command)
        if word == "--":
            command = ()
        elif word in subcommands:
            command += (word,)
        elif not command and (word in flags or not re.match(r"-|[a-z]+$", word)):
            return  # A flag that takes no command, or a placeholder such as COMMAND.
        elif (not command or re.match(r"--?[a-z]", word)) and word.partition("=")[0] not in flags:
            yield word


@pytest.mark.usefixtures("readers_folder")
def test_the_commands_run_and_print_what_is_shown(page):
    imports_triga = any(re.search(r"\bimport .*\btriga\b", block.text) for block in page.blocks if block.runs)
    if imports_triga and not (PYTHON_PACKAGES / "triga").is_dir():
        pytest.skip("this build has no Python package")
    printed = None
    # A process for each page keeps its variables and Triga's options from the other pages.
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as python:
        for block in page.blocks:
            place = f"{page.path.name}:{block.line}"
            assert block.language in LANGUAGES, f"{place}: nothing would test this block"
            if block.language == "text":
                assert printed is not None, f"{place}: output of no command that runs"
                missing = first_missing_line(block.text, printed)
                assert missing is None, f"{place}: not in\n{printed}"
            elif block.runs and block.language == "sh":
                printed = run_shell(block, place)
            elif block.runs:
                printed = python.submit(run_python, block, place).result()
            elif block.language in ("sh", "python"):
                printed = None


def test_the_page_opens_with_a_command(page):
    assert page.blocks
    first = page.blocks[0]
    assert first.runs or page.path.stem in ABOUT_BUILDING | ABOUT_THE_LIBRARY
    assert sum(line.startswith("## ") for line in page.prose.splitlines()[: first.line]) <= 1


def test_the_program_has_the_commands_and_flags_shown(page):
    scripts = [block.text.replace("\\\n", " ") for block in page.blocks if block.language == "sh"]
    commands = [re.sub(r"(^|\s)#.*", "", script) for script in scripts]
    # With escapes, a span is the bytes of a file.
    commands += [span for span in page.code_spans if "\\" not in span]
    arguments = [found for text in commands for found in TRIGA_COMMAND.findall(text)]
    assert {line: unknown for line in arguments if (unknown := list(unknown_words(line)))} == {}


def test_links_lead_somewhere(page):
    def exists(link):
        name, _, anchor = link.partition("#")
        target = page.path.parent / name if name else page.path
        return target.exists() and (not anchor or anchor in Page(target).anchors)

    assert [link for link in page.links if not exists(link)] == []


def test_the_sources_named_exist(page):
    paths = [found[0] for span in page.code_spans if (found := SOURCE_PATH.match(span))]
    # A capitalised word, as in apps/NAME/, is a placeholder.
    patterns = [re.sub(r"\b[A-Z]{4,}\b", "*", path) for path in paths]
    assert [pattern for pattern in patterns if not any(ROOT.glob(pattern))] == []


@pytest.mark.parametrize(
    ("shown", "missing"),
    [
        ("value  1.5\ntime 9 ms", None),
        ("states ...", None),
        ("value 1.6", "value 1.6"),
        ("value 1", "value 1"),
        ("value 1.5\nstates 3", "states 3"),
    ],
)
def test_output_is_compared_but_for_times_and_omissions(shown, missing):
    assert first_missing_line(shown, "states 3\nvalue 1.5\ntime 0.25 s\n") == missing


@pytest.mark.parametrize(
    ("arguments", "unknown"),
    [
        ("gemm plan a.npy b.npy --nodes nodes.txt --alpha -2", []),
        ("gemm a.npy b.npy --nodes nodes.txt", ["--nodes"]),
        ("simulate --nodes 2 -- hydro --zones 8 --states 8", ["--states"]),
        ("multiply", ["multiply"]),
    ],
)
def test_a_flag_must_belong_to_its_command(arguments, unknown):
    assert list(unknown_words(arguments)) == unknown
