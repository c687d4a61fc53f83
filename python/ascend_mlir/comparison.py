"""The differences between two reports."""

import json
from typing import Any

from ._extension import core, failures_as_errors
from ._text import to_preformatted


class Comparison:
    """Prints as `ascend-compare` does. `compare` makes one."""

    def __init__(self, before: str, after: str) -> None:
        """From the text of two JSON reports."""
        with failures_as_errors():
            self._table = core.compare(before, after, False).rstrip("\n")
            self._json = core.compare(before, after, True)

    def to_dict(self) -> dict[str, Any]:
        """What `ascend-compare` writes as JSON."""
        comparison: dict[str, Any] = json.loads(self._json)
        return comparison

    def __repr__(self) -> str:
        return self._table

    def _repr_html_(self) -> str:
        return to_preformatted(self._table)
