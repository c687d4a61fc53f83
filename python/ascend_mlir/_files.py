"""Reads and writes a user's files, with errors that name them."""

import json
import os
import secrets
from pathlib import Path

from ._text import printable
from .errors import AscendError

PathLike = str | os.PathLike[str]


def _explain(verb: str, path: Path, error: OSError | ValueError) -> AscendError:
    reason = getattr(error, "strerror", None) or error
    return AscendError(f"cannot {verb} {printable(str(path))}: {reason}")


def read_bytes(path: PathLike) -> bytes:
    path = Path(path)
    try:
        return path.read_bytes()
    except (OSError, ValueError) as error:
        raise _explain("read", path, error) from error


def decode(data: bytes) -> str:
    """UTF-8 or UTF-16, as the standard library tells them apart for JSON."""
    return data.decode(json.detect_encoding(data))


def read_text(path: PathLike) -> str:
    try:
        return decode(read_bytes(path))
    except UnicodeError as error:
        raise AscendError(f"{_explain('read', Path(path), error)}; save it as UTF-8") from error


def write_whole(path: PathLike, text: str) -> None:
    """A regular file appears whole or not at all."""
    path = Path(path)
    try:
        if path.exists() and not path.is_file():
            path.write_text(text, encoding="utf-8")
            return
        target = Path(os.path.realpath(path))
        draft = target.with_name(f".{secrets.token_hex(8)}")
        try:
            draft.write_text(text, encoding="utf-8")
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except (OSError, ValueError) as error:
        raise _explain("write", path, error) from error
