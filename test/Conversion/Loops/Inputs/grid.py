"""Over a grid of sizes, a tiled matmul takes what the same sizes do by `tiling=`: grid.py SOC"""

import itertools
import json
import sys

from programs import Function, Schedule, product, run

TOLERANCE = 1.1


def estimate(text, options=""):
    options = f"--estimate-latency=soc={sys.argv[1]} advice=false report=/dev/stdout {options}"
    done = run("ascend-opt", options, "-o", "/dev/null", text=text)
    if done.returncode:
        sys.exit(f"{options}: {done.stderr}")
    return json.loads(done.stdout)["functions"][0]["pipeline_us"]


def main():
    f = Function()
    product(f, 2048, 2048, 2048)
    worst = 1
    for tm, tn, tk1 in itertools.product([32, 96, 128], [64, 208, 256], [0, 256]):
        sizes = f"tiling=tm:{tm},tn:{tn}" + f",tk1:{tk1}" * bool(tk1)
        # Sequential loops also state the order of the tiles.
        for way, order in ((Schedule.tile_forall, ""), (Schedule.tile_for, ",order:0,swizzle:1")):
            given = estimate(str(f), sizes + order)
            schedule = Schedule(f)
            way(schedule, [tm, tn, 0])
            if tk1:
                schedule.tile_for([0, 0, tk1])
            ratio = estimate(schedule.apply("--canonicalize").stdout) / given
            print(f"{way.__name__} {tm}x{tn}x{tk1}: {ratio:.3f} of {given:.1f} us")
            worst = max(worst, ratio, 1 / ratio)
    print(f"the worst ratio is {worst:.3f}")
    sys.exit(worst > TOLERANCE)


main()
