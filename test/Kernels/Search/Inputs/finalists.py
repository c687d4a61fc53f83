"""Times the listed finalists again, each as a fixed tiling: finalists.py IR SCRATCH_PREFIX"""

import json
import re
import subprocess
import sys
from pathlib import Path

SOURCE, PREFIX = sys.argv[1:]
# What the search may lose to the grid on these kernels.
MOST_LOSS = 1.05


def opt(*arguments):
    return subprocess.run(["ascend-opt", *arguments], capture_output=True, text=True, check=True)


def search(tiling):
    """The tiled IR, and for each kernel the times and tilings that its remark lists."""
    done = opt(SOURCE, "--remarks-filter=ascend-tile", f"--ascend-tile=tiling={tiling}")
    remarks = re.findall(r'Finalists.*"(\w+), of \d+ simulated: (.*)"', done.stderr)
    entry = r"([\d.]+) us, bound by \w+, at ([^;]+)"
    return done.stdout, {
        name: [(float(us), at) for us, at in re.findall(entry, listed)] for name, listed in remarks
    }


def estimate(ir, tilings):
    for name, tiling in tilings.items():
        attribute = tiling.replace(":", " = ")
        ir = re.sub(rf'(kernel "{name}".* tiling ){{.*?}}', rf"\1{{{attribute}}}", ir)
    Path(f"{PREFIX}.mlir").write_text(ir)
    done = opt(f"{PREFIX}.mlir", "--estimate-latency=advice=false report=-", "-o", "/dev/null")
    kernels = json.loads(done.stdout)["functions"][0]["kernels"]
    return {kernel["name"]: kernel["pipeline_us"] for kernel in kernels}


def main():
    ir, best = search("best")
    assert len(best) >= 6, best
    chosen = estimate(ir, {})
    for place in range(3):
        listed = {name: entries[place] for name, entries in best.items() if len(entries) > place}
        times = estimate(ir, {name: tiling for name, (_, tiling) in listed.items()})
        for name, (us, tiling) in listed.items():
            # The search times a kernel alone, and guesses what L2 holds at its start.
            assert abs(times[name] / us - 1) < 0.02, (name, tiling, us, times[name])
            assert times[name] >= chosen[name] * 0.99, (name, tiling, times[name], chosen[name])
    for name, us in estimate(search("exhaustive")[0], {}).items():
        assert chosen[name] <= us * MOST_LOSS, (name, chosen[name], us)


main()
