"""Reads measurements, and sets some aside."""

import hashlib
import io
import json
import math
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from .._files import read_text
from .model import CalibrationError, Json, Model

HELD_OUT_SHARE = 0.25
PIPES = ("CUBE", "MTE1", "MTE2", "FIXPIPE", "VEC", "MTE2_AIV", "MTE3")


@dataclass(frozen=True, eq=False)
class Measurement:
    """One kernel, timed on one chip."""

    family: str
    source: str
    soc: str
    # Or the text of a tile `program`, and its `function`.
    request: Json
    measured_us: float
    pipes_us: dict[str, float] = field(default_factory=dict)
    # Rows of one group differ only in their tiling.
    group: str = ""
    # The file and line, for messages.
    place: str = ""
    # It is never held out.
    always_fit: bool = False
    # Those of the vendor's kernels that it runs, once it has been estimated.
    vendor_kinds: frozenset[str] = frozenset()

    @property
    def is_known_program(self) -> bool:
        """Whether the row says what ran, so that its time is the chip's alone."""
        return "program" in self.request or "tuning_candidates" in self._extra

    @property
    def is_vendors(self) -> bool:
        return not self.is_known_program and self._extra.get("tiling", "vendor") == "vendor"

    @property
    def _extra(self) -> Json:
        extra: Json = self.request.get("extra_param", {})
        return extra

    def draw(self) -> float:
        """A number below 1 that stays with the row, whatever other rows there are."""
        text = json.dumps([self.soc, self.request], sort_keys=True)
        return int.from_bytes(hashlib.sha256(text.encode()).digest()[:4], "big") / 2**32

    def is_held_out(self, sources: Collection[str]) -> bool:
        return self.source in sources or (not self.always_fit and self.draw() < HELD_OUT_SHARE)

    def to_request(self, soc: str, mode: str = "eng") -> Json:
        """A board runs the vendor's kernel, so that is what is asked for, unless a tiling is."""
        extra = {**self._extra, "tiling": "vendor"} if self.is_vendors else self._extra
        extra = {**extra, "library_tilings": False}
        return {**self.request, "backend_type": mode, "accelerator": soc, "extra_param": extra}


def _to_time(value: object, key: str, may_be_zero: bool = False) -> float:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    us = float(str(value)) if is_number else math.nan
    if not (0 < us < math.inf or (may_be_zero and us == 0)):
        least = "of at least 0" if may_be_zero else "above 0"
        raise ValueError(
            f"'{key}' is {json.dumps(value)}, but must be microseconds, as a number {least}"
        )
    return us


def _get_object(entry: Json, key: str) -> Json:
    value = entry.get(key, {})
    if not isinstance(value, dict):
        raise ValueError(f"'{key}' is {json.dumps(value)}, but must be a JSON object")
    return value


def _get_choice(entry: Json, key: str, choices: tuple[object, object]) -> bool:
    """Whether the value is the second of the choices. The first is the default."""
    value = entry.get(key, choices[0])
    if value not in choices:
        expected = " or ".join(map(json.dumps, choices))
        raise ValueError(f"'{key}' is {json.dumps(value)}, but must be {expected}")
    return bool(value == choices[1])


def _parse_measurement(text: str, family: str, soc: str | None, place: str) -> Measurement:
    form = "each line is one JSON object with 'soc', 'request' and 'measured_us'"
    try:
        entry = json.loads(text)
    except json.JSONDecodeError as error:
        raise ValueError(f"not valid JSON at column {error.colno}: {error.msg}; {form}") from error
    if not isinstance(entry, dict):
        raise ValueError(f"not an object; {form}")
    if "program" in entry:
        entry["request"] = {key: str(entry.get(key, "")) for key in ("program", "function")}
        if _get_choice(entry, "l2", ("warm", "cold")):
            entry["request"]["l2"] = "cold"
        if _get_choice(entry, "with_launch", (True, False)):
            entry["request"]["with_launch"] = False
    for key in ("request", "measured_us"):
        if key not in entry:
            raise ValueError(f"'{key}' is missing; {form}")
    if not (entry.get("soc") or soc):
        raise ValueError("'soc' is missing; add it, or give the chip with -s")
    request, pipes = _get_object(entry, "request"), _get_object(entry, "measured_pipes_us")
    _get_object(request, "extra_param")
    for pipe in sorted(pipes.keys() - set(PIPES)):
        raise ValueError(f"'measured_pipes_us' has '{pipe}', but the pipes are {', '.join(PIPES)}")
    return Measurement(
        family,
        str(entry.get("source", family)),
        str(entry.get("soc") or soc),
        request,
        _to_time(entry["measured_us"], "measured_us"),
        {pipe: _to_time(us, pipe, may_be_zero=True) for pipe, us in pipes.items()},
        str(entry.get("group", "")),
        place,
        _get_choice(entry, "always_fit", (False, True)),
    )


def _read_lines(path: Path, soc: str | None) -> list[Measurement]:
    lines = io.StringIO(read_text(path), newline=None)
    rows = []
    for number, text in enumerate(lines, 1):
        place = f"{path}:{number}"
        try:
            rows += (
                [_parse_measurement(text.rstrip(), path.stem, soc, place)] if text.strip() else []
            )
        except ValueError as error:
            raise CalibrationError(f"{place}: {error}") from error
    if not rows:
        raise CalibrationError(f"{path} has no rows; give one JSON object on each line")
    return rows


def _read_profile(
    path: Path, soc: str | None, kv_length: int | None, model: Model
) -> list[Measurement]:
    if soc is None:
        raise CalibrationError(f"{path}: a profile does not name its chip; give it with -s")
    return [
        Measurement(
            "cube" if any(name in kernel["best_tiling"] for name in ("tm", "tq")) else "vector",
            path.stem,
            soc,
            kernel["request"],
            kernel["measured_us"],
            kernel.get("measured_pipes_us", {}),
            place=f"{path}:{kernel['line']}",
        )
        for kernel in model.read_profile(path, soc, kv_length)["kernels"]
        # A time that rests on a guess says nothing about the chip.
        if not kernel["guessed"] and kernel["measured_us"] > 0
    ]


def read_measurements(
    path: Path, model: Model, soc: str | None = None, kv_length: int | None = None
) -> list[Measurement]:
    """From a profiler's CSV, or from a file with one JSON object on each line."""
    if path.suffix.lower() == ".csv":
        return _read_profile(path, soc, kv_length, model)
    return _read_lines(path, soc)
