"""Takes examples/add_tuned.mlir back through the steps of the guide: add_steps.py EXAMPLE"""

import itertools
import json
import subprocess
import sys
from pathlib import Path

import numpy as np

# From add_high_performance in Huawei's asc-devkit: the large tile, and the time of each step in us.
MEASURED = {
    "910B1": (16384, [6910, 307, 269, 264, 188]),
    "950PR_9589": (21760, [8924, 310, 252, 248, 182]),
}


def write_steps(tile):
    bypassing = Path(sys.argv[1]).read_text(encoding="utf-8").replace("16384", str(tile))
    double = bypassing.replace(" bypass_l2", "")
    large = double.replace("memref<2x", "memref<1x").replace("constant 2 :", "constant 1 :")
    small = large.replace(str(tile), "4096")
    return [small.replace("in all", "in 1"), small, large, double, bypassing]


def call(*command, text):
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def estimate(text, soc):
    options = [f"--ascend-verify-schedule=soc={soc}", f"--estimate-latency=soc={soc} report=-"]
    report = json.loads(call("ascend-opt", *options, "-o", "/dev/null", text=text))
    return report["functions"][0]["pipeline_us"]


def check_values(text, soc):
    # Several tiles on each core, and a tail.
    size = 4_000_016
    x, y = np.random.default_rng(1).standard_normal((2, size)).astype(np.float16)
    np.save("x.npy", x)
    np.save("y.npy", y)
    files = ["--input=x.npy", "--input=y.npy", "--output=z.npy"]
    call("ascend-run", "-", "--soc", soc, *files, text=text.replace("67108864", str(size)))
    np.testing.assert_array_equal(np.load("z.npy"), x + y)


for soc, (tile, measured) in MEASURED.items():
    steps = write_steps(tile)
    estimated = [estimate(step, soc) for step in steps]
    print(soc, *(f"{us:.0f}" for us in estimated))
    for slow, fast in itertools.combinations(range(len(steps)), 2):
        if measured[slow] > 1.1 * measured[fast]:
            assert estimated[slow] > estimated[fast], (soc, slow, fast)
    for step in steps:
        check_values(step, soc)
