"""Checks that every figure of the chip files in a folder says where it comes from."""

import json
import sys
from pathlib import Path

NOT_FIGURES = {"format", "name", "inherits", "note", "references", "topology"}
ORIGINS = ("source", "guessed", "fitted")


def find_unexplained(key, entry):
    if isinstance(entry, dict) and "value" not in entry:
        for name, child in entry.items():
            yield from find_unexplained(f"{key}.{name}", child)
    elif entry is not None and not (isinstance(entry, dict) and any(map(entry.get, ORIGINS))):
        yield key


def main():
    paths = sorted(Path(sys.argv[1]).glob("*.json"))
    unexplained = [
        figure
        for path in paths
        for key, entry in json.loads(path.read_text(encoding="utf-8")).items()
        if key not in NOT_FIGURES
        for figure in find_unexplained(f"{path.name}: {key}", entry)
    ]
    if unexplained or not paths:
        sys.exit(f"of {len(paths)} files, these figures have none of {ORIGINS}: {unexplained}")


main()
