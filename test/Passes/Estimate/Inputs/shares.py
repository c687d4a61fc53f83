"""Checks the annotations of a one-function module against its report: shares.py IR REPORT.json"""

import json
import math
import re
import sys
from pathlib import Path


def parse(text):
    entries = re.findall(r'(\w+) = "?([^", ]+)', text)
    return {
        key: value if key in ("bound", "partial", "soc") else float(value) for key, value in entries
    }


def check_sum(what, parts, whole):
    for key in ("pipeline_us", "roofline_us"):
        total = sum(part[key] for part in parts)
        expected = whole[key] * whole.get("count", 1)
        if not math.isclose(total, expected, rel_tol=1e-5, abs_tol=1e-4):
            sys.exit(f"{key} of {what} is {expected}, but its parts add up to {total}")


def main():
    ir, report = (Path(path).read_text(encoding="utf-8") for path in sys.argv[1:])
    (function,) = json.loads(report)["functions"]
    total, *ops = map(parse, re.findall(r"ascend\.latency = \{([^}]*)\}", ir))
    if not ops:
        sys.exit("no op is annotated")
    check_sum("the reported function", [total], function)
    check_sum("the function", ops, total)
    for number, kernel in enumerate(function["kernels"]):
        check_sum(kernel["name"], [op for op in ops if op["kernel"] == number], kernel)
    for entry in [total, *ops, *function["kernels"]]:
        if not 0 <= entry["roofline_us"] <= entry["pipeline_us"]:
            sys.exit(f"the Roofline is no lower bound of {entry}")


main()
