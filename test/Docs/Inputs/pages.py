"""Reads a Markdown page into its code blocks, links and anchors."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

FENCE = re.compile(r"( *)(`{3,})(\S*)\s*")
MARK = re.compile(r"\s*<!-- (file|not run|quoted from): (.+?) -->\s*")
LINK = re.compile(r"\]\(([^)\s]+)\)")


@dataclass
class Block:
    language: str
    start: int  # The index of its first line in the page.
    indent: str
    lines: list[str]
    marks: dict[str, str]

    @property
    def text(self):
        return "".join(line + "\n" for line in self.lines)


class Page:
    def __init__(self, path: Path):
        self.path = path
        self.lines = path.read_text(encoding="utf-8").splitlines()
        self.blocks = []
        self.prose = list(self.lines)  # With the blocks blanked out.
        self.stray_marks = []
        marks, index = {}, 0
        while index < len(self.lines):
            if fence := FENCE.fullmatch(self.lines[index]):
                index = self._read_block(index, fence, marks)
                marks = {}
            elif mark := MARK.fullmatch(self.lines[index]):
                marks[mark[1]] = mark[2]
            elif marks:
                self.stray_marks.append(index)
                marks = {}
            index += 1

    def _read_block(self, opening, fence, marks):
        indent, ticks, language = fence.groups()
        end = opening + 1
        while end < len(self.lines) and self.lines[end].strip() != ticks:
            end += 1
        lines = [line.removeprefix(indent) for line in self.lines[opening + 1 : end]]
        self.blocks.append(Block(language, opening + 1, indent, lines, marks))
        self.prose[opening:end] = [""] * (end - opening)
        return end

    def links(self):
        """The line and the target of each link that is not a URL."""
        for number, line in enumerate(self.prose, 1):
            for target in LINK.findall(re.sub(r"`[^`]*`", "", line)):
                if not re.match(r"\w+:", target):
                    yield number, target

    def anchors(self):
        """The headings, as git hosts spell them in links."""
        headings = (re.fullmatch(r"#+ +(.*)", line) for line in self.prose)
        titles = (LINK.sub("", heading[1]).strip().lower() for heading in headings if heading)
        counts = Counter(re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles)
        return {f"{name}-{n}" if n else name for name in counts for n in range(counts[name])}

    def save(self, changes):
        """Writes the page with new lines for some of its blocks."""
        lines = list(self.lines)
        for block, new in sorted(changes, key=lambda change: -change[0].start):
            indented = [block.indent + line if line else "" for line in new]
            lines[block.start : block.start + len(block.lines)] = indented
        self.path.write_text("\n".join(lines) + "\n", encoding="utf-8")
