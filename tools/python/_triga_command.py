"""The `triga` command of a wheel. It is outside the package, so that it starts without importing NumPy."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    """Replaces this process with the program in the package."""
    package = Path(__file__).with_name("triga")
    units = package / "share/udunits/udunits2.xml"
    if units.exists():
        os.environ.setdefault("UDUNITS2_XML_PATH", str(units))
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(package / "bin/triga", sys.argv)
