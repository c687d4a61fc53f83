"""Checks conditions on JSON reports: expect.py REPORT.json... -- CONDITION...

A condition is a Python expression. `f` is the first function of the first report and `k` its
first kernel; `fs[i]` and `ks[i]` are the same for report i, and `reports[i]` is all of it.
`named` has the first report's functions by name.
"""

import json
import math
import sys
from types import SimpleNamespace


def load(path):
    with open(path, encoding="utf-8") as file:
        return json.load(file, object_hook=lambda entries: SimpleNamespace(**entries))


def main():
    split = sys.argv.index("--")
    reports = [load(path) for path in sys.argv[1:split]]
    fs = [report.functions[0] for report in reports]
    ks = [next(iter(function.kernels), None) for function in fs]
    names = {"reports": reports, "fs": fs, "ks": ks, "f": fs[0], "k": ks[0]}
    names["named"] = {getattr(each, "name", None): each for each in reports[0].functions}
    names["near"] = lambda a, b, share=1e-5: math.isclose(a, b, rel_tol=share)
    conditions = sys.argv[split + 1 :]
    failed = [condition for condition in conditions if not eval(condition, names)]
    if failed or not conditions:
        sys.exit(f"does not hold: {failed}\nin {fs}")


main()
