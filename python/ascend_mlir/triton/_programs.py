"""Runs MLIR programs, Huawei's and ours, and reads what they have to say."""

import re
import signal
import subprocess
from pathlib import Path

from ..errors import AscendError, Diagnostic

_DIAGNOSTIC = re.compile(
    r"^(?:(?P<place>\S.*?): )??(?P<severity>error|warning|note): (?P<message>.*)", re.MULTILINE
)
_QUOTED_PLACE = re.compile(r'"(.*?)":(\d+):(\d+)')
_LAST_WORDS = re.compile(r"^(?:LLVM ERROR: |.*Assertion )(.*)", re.MULTILINE)


def run(*command: str | Path, folder: str | None = None) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
    except OSError as error:
        raise AscendError(f"cannot run {command[0]}: {error.strerror}") from None


def read_diagnostics(log: str, fallback: str) -> list[Diagnostic]:
    """`fallback` replaces places in temporary IR, which is gone when the user reads them."""
    found = []
    for match in _DIAGNOSTIC.finditer(log):
        place = match["place"] or ""
        if quoted := _QUOTED_PLACE.search(place):
            place = ":".join(quoted.groups())
        if not re.search(r"(?<!\.mlir):[1-9]\d*:\d+$", place):
            place = fallback
        if not match["message"].startswith("see current operation"):
            found.append(Diagnostic(match["severity"], place, match["message"].strip()))
    return list(dict.fromkeys(found))


def explain_failure(
    program: str, status: int, log: str, diagnostics: list[Diagnostic], place: str
) -> list[Diagnostic]:
    """The diagnostics, with an error added if the program gave none."""
    if any(each.severity == "error" for each in diagnostics):
        return diagnostics
    if status < 0:
        message = f"{program} crashed on this kernel ({signal.strsignal(-status)})"
        reasons = _LAST_WORDS.findall(log)
    else:
        message = f"{program} failed on this kernel with status {status}"
        reasons = log.strip().splitlines()[-1:]
    return [*diagnostics, Diagnostic("error", place, ": ".join([message, *reasons[:1]]))]
