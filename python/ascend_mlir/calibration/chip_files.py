"""Reads and writes the fitted parameters of chip files."""

import json
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from .._files import write_whole
from .model import CalibrationError, Json
from .parameters import PARAMETERS


def check_writable(path: Path, inputs: Iterable[Path]) -> None:
    """Fails now where `write_whole` would fail after a long fit, or replace an input."""
    if path.exists() and any(given.exists() and path.samefile(given) for given in inputs):
        raise CalibrationError(f"cannot write {path}: it is also an input; choose another name")
    if path.exists() and not path.is_file():
        raise CalibrationError(f"cannot write {path}: it is not a regular file; name a file")
    try:
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise CalibrationError(
            f"cannot write {path}: {error.strerror}; choose a folder that exists and is writable"
        ) from error


def format_chip(chip: Json) -> str:
    """With each parameter on one line."""
    text = json.dumps(chip, indent=2, ensure_ascii=False)
    text = re.sub(
        r'\[\s+((?:"\w+",?\s+)+)\]', lambda names: f"[{' '.join(names[1].split())}]", text
    )
    return re.sub(r'\{\s+("value": .*),\s+(".*")\s+\}', r"{\1, \2}", text) + "\n"


def with_parameters(chip: Json, values: Mapping[str, float], note: str) -> Json:
    """A copy of the chip file's contents in which these parameters are marked as fitted."""
    copy: Json = json.loads(json.dumps(chip))
    for key, value in values.items():
        *groups, name = key.split(".")
        entry = copy
        for group in groups:
            entry = entry.setdefault(group, {})
        entry[name] = {"value": value, "fitted": note}
    return copy


def _walk(group: Json, prefix: str = "") -> Iterator[tuple[str, Json]]:
    for name, entry in group.items():
        if isinstance(entry, dict) and "value" in entry:
            yield prefix + name, entry
        elif isinstance(entry, dict):
            yield from _walk(entry, f"{prefix}{name}.")


class ChipFolder:
    """Chip files that inherit from each other, as the built-in ones do."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.files: dict[str, Json] = {}
        for path in sorted(folder.glob("*.json")):
            try:
                self.files[path.stem] = dict(json.loads(path.read_bytes()))
            except (OSError, ValueError, TypeError) as error:
                raise CalibrationError(f"cannot read {path} as a chip file: {error}") from error

    def find_fitted(self, soc: str) -> dict[str, tuple[str, float]]:
        """For each parameter that `soc` has from a fit: the file that gives it, and its value."""
        if soc not in self.files:
            raise CalibrationError(f"{self.folder} has no file for the chip {soc}")
        found = (
            self.find_fitted(self.files[soc]["inherits"]) if "inherits" in self.files[soc] else {}
        )
        for key, entry in _walk(self.files[soc]):
            found.pop(key, None)
            if "fitted" in entry and key in PARAMETERS:
                found[key] = soc, entry["value"]
        return found

    def update(self, name: str, values: Mapping[str, float], note: str) -> None:
        write_whole(
            self.folder / f"{name}.json",
            format_chip(with_parameters(self.files[name], values, note)),
        )
