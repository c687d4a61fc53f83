"""Runs `ascend-model`, and the `ascend-opt` beside it."""

import json
import os
import subprocess
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from .._files import PathLike
from .._tools import find_tool
from ..errors import AscendError

Json = dict[str, Any]


class CalibrationError(AscendError):
    """Something that the user has to mend."""


def _call(command: Sequence[PathLike], text: str) -> Json:
    try:
        done = subprocess.run(
            command, input=text, capture_output=True, encoding="utf-8", check=False
        )
    except OSError as error:
        raise CalibrationError(f"cannot run {command[0]}: {error.strerror}") from error
    try:
        result: Json = json.loads(done.stdout)
    except ValueError as error:
        raise CalibrationError(
            done.stderr.strip().removeprefix("error: ")
            or f"{command[0]} gave no result, and exit status {done.returncode}; "
            "check that --model names ascend-model"
        ) from error
    return result


class Model:
    def __init__(self, program: PathLike | None = None) -> None:
        """By default the package's own program, or else the one on the PATH."""
        self.program = program or find_tool("ascend-model") or "ascend-model"

    def _run(self, *arguments: str, requests: Sequence[Json] = ()) -> Json:
        return _call([self.program, *arguments], json.dumps(requests))

    def answer(self, requests: Sequence[Json]) -> list[Json]:
        """One result for each request, on the chip that its `accelerator` names."""
        operators = [request for request in requests if "program" not in request]
        answers = iter(self._run("-i", "-", requests=operators).values() if operators else [])
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            timed = pool.map(self._time_program, [row for row in requests if "program" in row])
            return [next(timed if "program" in request else answers) for request in requests]

    def _time_program(self, request: Json) -> Json:
        """By default with a warm L2, as the host program of `ascend-translate` measures it."""
        program = Path(self.program).with_name("ascend-opt")
        soc, l2 = request["accelerator"], request.get("l2", "warm")
        options = f'--estimate-latency=soc="{soc}" l2={l2} report=-'
        try:
            report = _call([program, options, "-o", os.devnull], request["program"])
        except CalibrationError as error:
            return {"error": str(error)}
        for function in report["functions"]:
            if request["function"] in ("", function["name"]):
                pipes: Counter[str] = Counter()
                us = function["pipeline_us"]
                for kernel in function["kernels"]:
                    pipes.update(kernel["pipes_us"])
                    if not request.get("with_launch", True):
                        us -= kernel["launch_us"]
                return {"latency": us, "component_latency": pipes}
        return {"error": f"the program has no function '{request['function']}'"}

    def parameters(self, soc: str) -> Json:
        return self._run("chip", "-s", soc)

    def read_profile(self, path: Path, soc: str, kv_length: int | None) -> Json:
        options = [f"--kv-len={kv_length}"] if kv_length else []
        return self._run(f"--input={path}", "-s", soc, *options)
