import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.setdefault("TRIGA_BUILD_DIR", str(ROOT / "build")))
os.environ["TRIGA_HOME"] = str(BUILD / "test-home")
sys.path.insert(0, str(BUILD / "python"))


@pytest.fixture
def script(tmp_path):
    """Runs code in an interpreter of its own, which must end without a word on stderr."""

    def run(code, launcher=(), **environment):
        path = tmp_path / "script.py"
        path.write_text("import os, sys, time, numpy as np, scipy.sparse, triga\n" + textwrap.dedent(code))
        done = subprocess.run(
            [*launcher, sys.executable, path],
            env=os.environ | {"PYTHONPATH": f"{BUILD / 'python'}:{ROOT / 'tests/python'}"} | environment,
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=180,
            check=False,
        )
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    return run
