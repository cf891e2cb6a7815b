"""An installation, the Debian package and the bundle, each without the checkout and the cache."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from installations import CACHE, ROOT, Stranded, build_folder, can_hide, hiding, install_and_move, run


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")


@pytest.fixture(scope="module")
def installed(triga, tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    return Stranded(install_and_move(triga, folder) / "bin/triga", folder)


@pytest.fixture(scope="module")
def deb(triga, tmp_path_factory):
    need("dpkg-shlibdeps")
    folder = tmp_path_factory.mktemp("deb")
    run("cpack", "--config", build_folder(triga) / "CPackConfig.cmake", "-B", folder)
    (package,) = folder.glob("triga_*.deb")
    return package


@pytest.fixture(scope="module")
def unpacked(deb):
    run("dpkg-deb", "--extract", deb, deb.parent / "root")
    return Stranded(deb.parent / "root/usr/bin/triga", deb.parent)


@pytest.fixture(scope="module")
def bundled(triga, tmp_path_factory):
    need("patchelf")
    folder = tmp_path_factory.mktemp("bundled")
    run(ROOT / "tools/bundle/pack", build_folder(triga), folder / "made")
    run("tar", "-xzf", folder / "made/triga-bundle.tar.gz", "-C", folder)
    own_blas = Path(run("cc", "-print-file-name=libopenblas.so.0").strip()).resolve().parent
    hidden = [folder / "made", *([own_blas] if "openblas" in own_blas.name else [])]
    return Stranded(folder / "triga-bundle/bin/triga", folder, *hidden)


@pytest.fixture(params=["installed", "unpacked", "bundled"])
def copy(request):
    return request.getfixturevalue(request.param)


def test_the_checkout_can_be_hidden(tmp_path):
    if not can_hide():
        pytest.skip("mount namespaces are not allowed, so only the loader's paths show that it is not needed")
    assert run(*hiding(), "find", ROOT, "-mindepth", 1, cwd=tmp_path) == ""


def test_no_library_comes_from_the_checkout_or_the_cache(copy):
    prefix = copy.program.parents[1]
    for name, path in copy.libraries().items():
        assert path.is_file(), name
        assert not path.is_relative_to(ROOT)
        assert not path.is_relative_to(CACHE)
        assert path.is_relative_to(prefix) or "cudart" not in name
    for file in (copy.program, *prefix.glob("lib/triga/*.so*")):
        assert not re.search(
            f"PATH.*({re.escape(str(CACHE))}|{re.escape(str(ROOT))})", run("objdump", "-p", file)
        )


@pytest.mark.parametrize("ranks", [1, 2])
def test_all_five_solvers_run(copy, ranks):
    folder = copy.folder
    random = np.random.default_rng(ranks)
    # The forest of pymdptoolbox's documentation.
    forest = copy.solve("--example", "forest", "--states", 3, "--discount", 0.96, ranks=ranks)
    assert forest.values == pytest.approx([74.6496, 78.1056, 82.1056], abs=1e-5)
    assert forest.report["ranks"] == ranks

    a = random.random((40, 40)) + 40 * np.eye(40)
    np.save(folder / "a.npy", a)
    copy.run("gemm", "a.npy", "a.npy", "-o", "c.npy", ranks=ranks)
    np.testing.assert_allclose(np.load(folder / "c.npy"), a @ a, rtol=1e-13)

    entries = "".join(f"{row + 1} {column + 1} {value}\n" for (row, column), value in np.ndenumerate(a))
    (folder / "a.mtx").write_text(f"%%MatrixMarket matrix coordinate real general\n40 40 1600\n{entries}")
    copy.run("solve", "a.mtx", "-o", "x.npy", ranks=ranks)
    np.testing.assert_allclose(np.load(folder / "x.npy"), 1, rtol=1e-12)

    psi = random.random(16)
    np.savez(folder / "wave.npz", psi=psi, courant_0=np.ones(17))
    copy.run("advect", "wave.npz", "--steps", 3, "-o", "moved.npz", ranks=ranks)
    np.testing.assert_allclose(np.load(folder / "moved.npz")["psi"], np.roll(psi, 3), atol=1e-14)

    blast = copy.report("hydro", "--example", "sedov", "--zones", 6, "--max-cycles", 5, ranks=ranks)["result"]
    assert blast["cycles"] == 5
    assert abs(blast["energy_change"]) < 1e-12


def test_a_run_has_nothing_to_warn_of(copy):
    assert copy.run("mdp", "--example", "forest", "--states", 3, "--discount", 0.96).stderr == ""


def test_netcdf_is_loaded(copy):
    copy.run("advect", "--example", "cone", "--steps", 1, "-o", "cone.nc")
    assert (copy.folder / "cone.nc").read_bytes().startswith((b"CDF", b"\x89HDF"))


def test_the_simulator_is_found(triga, copy):
    if not (triga.program.parent / "triga-simulator.so").exists():
        pytest.skip("this build has no simulator")
    report = copy.report("simulate", "--nodes", 2, "--", "mdp", "--example", "forest", "--horizon", 3)
    assert report["result"]["predicted_seconds"] > 0


def test_a_checkout_builds_the_simulator_for_the_first_simulation(triga, tmp_path):
    built = triga.program.parent / "triga-simulator.so"
    if not built.exists():
        pytest.skip("this build has no simulator")
    checkout = type(triga)(Path(shutil.copy(triga.program, tmp_path)), tmp_path)
    words = ("simulate", "--", "mdp", "--example", "forest", "--horizon", 3)
    assert "this build has no simulator" in checkout.run(*words, status=1).stderr

    script = tmp_path / "build-simulator"
    script.write_text("#!/bin/sh\necho no room >&2; exit 1")
    script.chmod(0o755)
    assert "could not be built: no room" in checkout.run(*words, status=1).stderr

    script.write_text(f'#!/bin/sh\nln -s "{built}" "$1"')
    assert "building the simulator" in checkout.run(*words).stderr
    assert checkout.run(*words).stderr == ""


def test_an_installation_holds_the_patches_to_its_starpu(installed):
    prefix = installed.program.parents[1]
    if not list(prefix.glob("lib/triga/libstarpu*")):
        pytest.skip("this build uses a StarPU of the machine's")
    assert {path.name for path in prefix.glob("share/doc/triga/starpu/patches/*")} == {
        path.name for path in ROOT.glob("tools/setup/starpu-recipe/patches/*")
    }
    assert (prefix / "share/doc/triga/starpu/COPYING.LGPL").is_file()


def test_the_bundle_gives_way_to_the_machines_mpi(bundled):
    carried = bundled.program.parents[1] / "lib/mpi"
    assert any(path.parent == carried for path in bundled.libraries().values())
    aside = carried.rename(carried.with_name("aside"))
    try:
        assert bundled.report("mdp", "--example", "forest", "--horizon", 2, ranks=2)["ranks"] == 2
    finally:
        aside.rename(carried)


def test_the_package_depends_on_all_that_it_loads(deb, unpacked):
    depends = {entry.split()[0] for entry in re.split("[,|]", run("dpkg-deb", "--field", deb, "Depends"))}
    found = unpacked.libraries()
    linked = re.findall(r"NEEDED +(lib\S+)", run("objdump", "-p", unpacked.program))
    files = [found[name] for name in linked if not found[name].is_relative_to(deb.parent)]
    for name in ("archive", "clblast", "netcdf", "proj", "udunits2"):
        files.append(Path(run("cc", f"-print-file-name=lib{name}.so").strip()).resolve())
    owners = run("dpkg-query", "--search", *(f"*/{file.parent.name}/{file.name}" for file in files))
    packages = {line.split(":")[0] for line in owners.splitlines()}
    for names in run("dpkg-query", "--show", "--showformat=${Package} ${Provides}\n", *packages).splitlines():
        assert depends & set(re.split("[ ,]", names)), names
    assert {"libopenblas0", "openmpi-bin"} <= depends
    run("apt-get", "install", "--simulate", "--no-install-recommends", deb)


def test_the_package_has_its_manual_where_debian_looks(deb):
    files = run("dpkg-deb", "--contents", deb)
    for path in ("man/man1/triga.1.gz", "bash-completion/completions/triga", "doc/triga/copyright"):
        assert re.search(f"-rw-r--r-- root/root .* ./usr/share/{path}\n", files)


@pytest.fixture(scope="module")
def flags_by_command(triga):
    """As each command's --help gives them."""

    def walk(*command):
        text, _, inner = triga.run(*command, "--help").stdout.partition("Subcommands:\n")
        yield command, {flag for names in re.findall(r"^  (-\S+)", text, re.M) for flag in names.split(",")}
        for name in re.findall(r"^  (\S+)", inner, re.M):
            yield from walk(*command, name)

    found = dict(walk())
    assert "--nodes" in found["gemm", "plan"]
    return found


def test_the_man_page_has_every_command_and_flag(installed, flags_by_command):
    page = installed.program.parents[1] / "share/man/man1/triga.1"
    source = re.sub(r"\\f[BIR]", "", page.read_text()).replace("\\-", "-")
    sections = dict(part.split("\n", 1) for part in re.split(r"^\.S[HS] ", source, flags=re.M)[1:])
    for command, flags in flags_by_command.items():
        text = sections[" ".join(command) or "OPTIONS"]
        entries = re.findall(r"^\.TP\n(.*)", text, re.M)
        for common in re.findall(r"^Common options: (.*)\.$", text, re.M):
            for name in common.split(", "):
                entries += re.findall(
                    rf"^\.TP\n((?:\S+, )*{name})(?: .*)?$", sections["COMMON OPTIONS"], re.M
                )
        assert {word.rstrip(",") for entry in entries for word in entry.split() if word[0] == "-"} == flags

    need("groff")
    typeset = subprocess.run(
        ["groff", "-man", "-ww", "-Tascii", "-P-cbou", page], capture_output=True, text=True
    )
    assert typeset.stderr == ""
    assert "--precision {single|double}" in typeset.stdout


# Each prints the choices for the last of its arguments, with FILES for the shell's own list of files.
BASH = """source "$1/share/bash-completion/completions/triga"; compopt() { echo FILES; }
COMP_WORDS=(triga "${@:2}"); COMP_CWORD=$(($# - 1))
$(complete -p triga | cut -d' ' -f3); printf '%s\\n' "${COMPREPLY[@]}" """
ZSH = """fpath=("$1/share/zsh/site-functions"); autoload _triga
words=(triga "${@:2}"); CURRENT=$#; PREFIX=$words[-1]
compdef() {}; compset() { false }; _files() { echo FILES }; compadd() { shift; print -l -- ${(M)@:#$PREFIX*} }
_triga; true"""
FISH = """source $argv[1]/share/fish/vendor_completions.d/triga.fish; touch FILES
complete -C "triga $argv[2..]" | cut -f1"""


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_completion_knows_commands_flags_and_values(installed, flags_by_command, shell, tmp_path):
    need(shell)
    start = {"bash": ("-c", BASH, "bash"), "zsh": ("-fc", ZSH, "zsh"), "fish": ("-Nc", FISH, "--")}[shell]

    def complete(line):
        words = (shell, *start, installed.program.parents[1], *line.split(" "))
        return set(run(*words, cwd=tmp_path, env={"PATH": os.environ["PATH"]}).split())

    for command, flags in flags_by_command.items():
        assert complete(" ".join((*command, "-"))) == flags
    assert complete("") == {command[0] for command in flags_by_command if command}
    assert complete("gemm ") == {"plan", "FILES"}
    assert complete("gemm --precision ") == {"single", "double"}
    assert complete("gemm --alpha ") == set()
    assert complete("mdp --json -o ") == {"FILES"}
    assert complete("mdp --sched lw") == {"lws"}
    assert complete("compare --repeat 2 -- hyd") == {"hydro"}
    assert complete("simulate -- mdp --disc") == {"--discount"}
    assert complete("calibrate po") == {"poisson"}
    if shell == "bash":
        assert complete("gemm --precision = s") == {"single"}
