"""Sets ascend-llm's times beside those of whole models on boards."""

import json
import subprocess
from pathlib import Path

from ascend_mlir._files import read_text
from ascend_mlir.calibration.model import CalibrationError

HEADER = ["Model", "Set-up", "Step", "Measured, ms", "Ours, ms", "Error"]


def score(program: Path, folder: Path) -> list[list[str]]:
    """The cells under `HEADER`, for each line of the folder's measured.jsonl."""
    rows = []
    for line in read_text(folder / "measured.jsonl").splitlines():
        row = json.loads(line)
        options = [f"--{name}={value}" for name, value in row["args"].items()]
        done = subprocess.run(
            [program, folder / f"{row['model']}.json", "-s", row["soc"], *options, "-o", "-"],
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode:
            raise CalibrationError(f"{row['model']}: {done.stderr.strip()}")
        ms = json.loads(done.stdout)[row["phase"]]["vendor"][row["key"]] / 1e3
        setup = ", ".join(f"{name} {value}" for name, value in row["args"].items())
        step = row["phase"] + (", compute alone" if row["key"] == "compute_us" else "")
        error = ms / row["measured_ms"] - 1
        times = [f"{row['measured_ms']:.1f}", f"{ms:.1f}", f"{error:+.1%}"]
        rows.append([row["model"], setup, step, *times])
    return rows
