"""Checks and estimates the rows of scripts/mechanisms.py: check_mechanisms.py ROWS"""

import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

by_chip = defaultdict(list)
for line in Path(sys.argv[1]).read_text(encoding="utf-8").splitlines():
    row = json.loads(line)
    assert row["measured_us"] > 0, row["note"]
    by_chip[row["soc"]].append(row)

for soc, rows in by_chip.items():
    assert len({row["note"] for row in rows}) == len(rows), soc
    path = Path(sys.argv[1]).with_suffix(f".{soc}.json")
    options = [f"--ascend-verify-schedule=soc={soc}", f"--estimate-latency=soc={soc} report={path}"]
    subprocess.run(
        ["ascend-opt", "--split-input-file", *options, "-o", "/dev/null"],
        input="\n// -----\n".join(row["program"] for row in rows),
        stdout=subprocess.DEVNULL,
        text=True,
        check=True,
    )
    report = json.loads(path.read_text(encoding="utf-8"))
    assert not report["warnings"], report["warnings"]
    for row, function in zip(rows, report["functions"], strict=True):
        assert function["pipeline_us"] > 0 and not function["partial"], row["note"]
    print(f"{soc}: {len(rows)} programs")
