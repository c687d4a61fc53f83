"""Reads measurements, and sets some aside."""

import hashlib
import json
import math
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from .model import CalibrationError, Json, Model

HELD_OUT_SHARE = 0.25


@dataclass(frozen=True, eq=False)
class Row:
    """One kernel, timed on one chip."""

    family: str
    source: str
    soc: str
    request: Json
    measured_us: float
    pipes_us: dict[str, float] = field(default_factory=dict)
    # Rows of one group differ only in their tiling.
    group: str = ""

    def draw(self) -> float:
        """A number below 1 that stays with the row, whatever other rows there are."""
        text = json.dumps([self.soc, self.request], sort_keys=True)
        return int.from_bytes(hashlib.sha256(text.encode()).digest()[:4], "big") / 2**32

    def is_held_out(self, sources: Collection[str]) -> bool:
        return self.source in sources or self.draw() < HELD_OUT_SHARE

    def to_request(self, soc: str, mode: str = "eng") -> Json:
        """A board runs the vendor's kernel, so that is what is asked for, unless a tiling is."""
        extra = self.request.get("extra_param", {})
        if "tuning_candidates" not in extra:
            extra = {**extra, "tiling": "vendor"}
        return {**self.request, "backend_type": mode, "accelerator": soc, "extra_param": extra}


def _parse_row(text: str, family: str, soc: str | None) -> Row:
    entry = json.loads(text)
    row = Row(
        family,
        str(entry.get("source", family)),
        str(entry.get("soc") or soc or entry["soc"]),
        dict(entry["request"]),
        float(entry["measured_us"]),
        {pipe: float(us) for pipe, us in entry.get("measured_pipes_us", {}).items()},
        str(entry.get("group", "")),
    )
    if not 0 < row.measured_us < math.inf:
        raise ValueError(f"measured_us is {row.measured_us}, but must be positive")
    row.to_request(row.soc)
    return row


def _read_lines(path: Path, soc: str | None) -> list[Row]:
    try:
        data = path.read_bytes()
        lines = data.decode(json.detect_encoding(data)).splitlines()
    except (OSError, UnicodeError) as error:
        raise CalibrationError(f"cannot read {path}: {error}") from error
    rows = []
    for number, text in enumerate(lines, 1):
        try:
            rows += [_parse_row(text, path.stem, soc)] if text.strip() else []
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            what = f"{error} is missing" if isinstance(error, KeyError) else error
            raise CalibrationError(
                f"{path}:{number}: {what}; each line is one JSON object with "
                "'soc', 'request' and 'measured_us'"
            ) from error
    return rows


def _read_profile(path: Path, soc: str | None, kv_length: int | None, model: Model) -> list[Row]:
    if soc is None:
        raise CalibrationError(f"{path}: a profile does not name its chip; give it with -s")
    return [
        Row(
            "cube" if any(name in kernel["best_tiling"] for name in ("tm", "tq")) else "vector",
            path.stem,
            soc,
            kernel["request"],
            kernel["measured_us"],
            kernel.get("measured_pipes_us", {}),
        )
        for kernel in model.read_profile(path, soc, kv_length)["kernels"]
        # A time that rests on a guess says nothing about the chip.
        if not kernel["guessed"] and kernel["measured_us"] > 0
    ]


def read_rows(
    path: Path, model: Model, soc: str | None = None, kv_length: int | None = None
) -> list[Row]:
    """From a profiler's CSV, or from a file with one JSON object on each line."""
    if path.suffix.lower() == ".csv":
        return _read_profile(path, soc, kv_length, model)
    return _read_lines(path, soc)
