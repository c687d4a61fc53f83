"""Runs `ascend-model`."""

import json
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .._files import PathLike
from .._tools import find_tool
from ..errors import AscendError

Json = dict[str, Any]


class CalibrationError(AscendError):
    """Something that the user has to mend."""


class Model:
    def __init__(self, program: PathLike | None = None) -> None:
        """By default the package's own program, or else the one on the PATH."""
        self.program = program or find_tool("ascend-model") or "ascend-model"

    def _run(self, *arguments: str, requests: Sequence[Json] = ()) -> Json:
        try:
            done = subprocess.run(
                [self.program, *arguments],
                input=json.dumps(requests),
                capture_output=True,
                encoding="utf-8",
                check=False,
            )
        except OSError as error:
            raise CalibrationError(f"cannot run {self.program}: {error.strerror}") from error
        try:
            result: Json = json.loads(done.stdout)
        except ValueError as error:
            raise CalibrationError(
                done.stderr.strip().removeprefix("error: ")
                or f"{self.program} gave no result, and exit status {done.returncode}; "
                "check that --model names ascend-model"
            ) from error
        return result

    def answer(self, requests: Sequence[Json]) -> list[Json]:
        """One result for each request, on the chip that its `accelerator` names."""
        return list(self._run("-i", "-", requests=requests).values()) if requests else []

    def parameters(self, soc: str) -> Json:
        return self._run("chip", "-s", soc)

    def read_profile(self, path: Path, soc: str, kv_length: int | None) -> Json:
        options = [f"--kv-len={kv_length}"] if kv_length else []
        return self._run(f"--input={path}", "-s", soc, *options)
