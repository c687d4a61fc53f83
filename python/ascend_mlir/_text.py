"""Shows text from a user's file without letting it steer a terminal or a page."""

import html
import re
from collections.abc import Sequence

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    return _CONTROLS.sub("?", text)


def format_table(rows: Sequence[Sequence[str]], alignments: str) -> str:
    """`alignments` has "<" or ">" for each column."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = (
        "  ".join(
            f"{printable(cell):{alignment}{width}}"
            for cell, alignment, width in zip(row, alignments, widths, strict=True)
        )
        for row in rows
    )
    return "\n".join(f"  {line}".rstrip() for line in lines)


def to_preformatted(text: str) -> str:
    return f"<pre>{html.escape(text)}</pre>"


def to_frame(page: str) -> str:
    """The page's scripts run, but cannot reach the notebook around them."""
    return (
        '<iframe sandbox="allow-scripts" title="Latency report" '
        f'style="width: 100%; height: 720px; border: 0" srcdoc="{html.escape(page)}"></iframe>'
    )
