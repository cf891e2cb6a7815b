import os
from pathlib import Path

import pytest

pytest.register_assert_rewrite("driver")

from driver import Triga  # noqa: E402 (its assertions are rewritten only if it is imported after)

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def triga(tmp_path_factory):
    program = Path(os.environ.get("TRIGA_PROGRAM", ROOT / "build/triga")).resolve()
    if not program.is_file():
        pytest.exit(f"{program} does not exist; build it, or set TRIGA_PROGRAM", returncode=1)
    return Triga(program, tmp_path_factory.mktemp("triga"))


@pytest.fixture(scope="session")
def published():
    """The folder of public models, which are not ours to ship."""
    folder = Path(os.environ.get("TRIGA_DATA_DIR", ROOT.parent / "shared/data")) / "mdp"
    if not folder.is_dir():
        pytest.skip(f"{folder} is absent")
    return folder
