"""The manual's Markdown pages: their blocks, headings and links."""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)
TIME = re.compile(r"\d[\d.,]*(?:e[-+]?\d+)? ?(?:[nµum]?s|min)\b")


@dataclass
class Block:
    line: int
    language: str
    text: str

    @property
    def runs(self):
        return self.language in ("sh", "python") and not self.text.startswith("# Needs ")

    @property
    def status(self):
        stated = re.search(r"# exit status (\d+)\s*\Z", self.text)
        return int(stated[1]) if stated else 0


class Page:
    def __init__(self, path: Path):
        self.path = path
        text = path.read_text()
        self.blocks = [
            Block(text.count("\n", 0, fence.start()) + 1, fence[1], textwrap.dedent(fence[2]))
            for fence in FENCE.finditer(text)
        ]
        # Blank lines stand in for the blocks, so that line numbers hold.
        self.prose = FENCE.sub(lambda fence: "\n" * fence[0].count("\n"), text)

    @property
    def code_spans(self):
        return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", self.prose)]

    @property
    def links(self):
        """The targets of links within the repository."""
        targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]+`", "", self.prose))
        return [target for target in targets if "://" not in target]

    @property
    def anchors(self):
        """Those that GitHub gives the headings."""
        headings = re.findall(r"^#+ (.*)", self.prose, re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def first_missing_line(shown, printed):
    """The first line of `shown` that `printed` lacks, or has out of order; None if there is none."""

    def lines(text):
        return [" ".join(TIME.sub("TIME", line).split()) for line in text.splitlines() if line.strip()]

    rest = iter(lines(printed))
    for line in lines(shown):
        pattern = ".*".join(map(re.escape, line.split("...")))
        if line != "..." and not any(re.fullmatch(pattern, candidate) for candidate in rest):
            return line
    return None
