"""What the compiler has to say, as exceptions and warnings."""

import sys
import warnings
from collections.abc import Iterable
from dataclasses import dataclass

from ._text import printable

_MOST_SHOWN = 20


@dataclass(frozen=True)
class Diagnostic:
    """`severity` is "error", "warning", "note" or "remark". `location` may be empty."""

    severity: str
    location: str
    message: str

    def __str__(self) -> str:
        return self._describe(f"{self.severity}: ")

    def _describe(self, label: str) -> str:
        place = "" if self.location in ("", "unknown") else f"{printable(self.location)}: "
        return place + label + "\n".join(map(printable, self.message.split("\n")))


class AscendError(Exception):
    """The input cannot be used. `diagnostics` holds all that was said, and at least one error."""

    def __init__(self, message: str, diagnostics: Iterable[Diagnostic] = ()) -> None:
        super().__init__(message)
        self.diagnostics = tuple(diagnostics) or (Diagnostic("error", "", message),)


class AscendWarning(UserWarning):
    """A warning of the compiler, such as that an op is left out of the total."""


def to_error(diagnostics: Iterable[Diagnostic]) -> AscendError:
    """Its message has the errors and their notes."""
    diagnostics = tuple(diagnostics)
    lines = []
    follows_error = False
    for diagnostic in diagnostics:
        if diagnostic.severity != "note":
            follows_error = diagnostic.severity == "error"
        if follows_error:
            lines.append(diagnostic._describe("note: " if diagnostic.severity == "note" else ""))
    if len(lines) > _MOST_SHOWN:
        lines[_MOST_SHOWN:] = [f"and {len(lines) - _MOST_SHOWN} more, in .diagnostics"]
    return AscendError("\n".join(lines) or "the compiler failed without a reason", diagnostics)


def warn(message: str) -> None:
    """Blames the nearest line outside this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").split(".")[0] == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, AscendWarning, stacklevel=level)


def warn_about(diagnostics: Iterable[Diagnostic]) -> None:
    """Issues each distinct warning once."""
    for diagnostic in dict.fromkeys(diagnostics):
        if diagnostic.severity == "warning":
            warn(diagnostic._describe(""))
