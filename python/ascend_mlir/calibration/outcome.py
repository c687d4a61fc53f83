"""What a calibration found."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from .._text import printable
from .model import Json


@dataclass(frozen=True)
class HeldOutError:
    """The relative error on the held-out rows of one family, or of "all"."""

    family: str
    rows: int
    median_before: float
    median_after: float
    mean_before: float
    mean_after: float


@dataclass(frozen=True, repr=False)
class Calibration:
    """Prints as the table of `errors`. `figures` has the fitted values of each file written."""

    figures: Mapping[Path, Mapping[str, float]]
    errors: tuple[HeldOutError, ...]
    # The parameters that end at a bound, or that the rows do not pin down.
    doubts: tuple[str, ...] = ()

    def rows(self) -> list[Json]:
        """A flat dictionary for each of `errors`, as `pandas.DataFrame` takes them."""
        return [asdict(error) for error in self.errors]

    def __repr__(self) -> str:
        lines = [f"{'held-out error':16}  rows  median before  after  mean before   after"]
        for error in self.errors:
            medians = f"{error.median_before:13.1%} {error.median_after:6.1%}"
            means = f"{error.mean_before:11.1%}  {error.mean_after:6.1%}"
            lines.append(f"{printable(error.family):16}  {error.rows:4}  {medians}  {means}")
        return "\n".join([*lines, *(f"note: {printable(doubt)}" for doubt in self.doubts)])
