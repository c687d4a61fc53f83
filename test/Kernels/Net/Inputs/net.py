"""A net for kernels that nobody would write. Each seed draws a problem of one kind, and a chip.

`time` checks, on large tensors, that
  bound:    no op's kernels take over 5 times their Rooflines and launches, or beat their Rooflines;
  size:     a size that grows by one changes the time by under 2 times;
  spelling: two spellings of one computation differ by under 1.5 times.
`run` executes small ones against their source, with the checker.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path

import product_kinds  # noqa: F401
import vector_kinds  # noqa: F401
from ir import Function
from problem import KINDS, Draw

LIMITS = {"bound": 5, "size": 2, "spelling": 1.5}
CHIPS = ["910B1", "950PR"]


def write(name, spelling, sizes):
    function = Function()
    return function.text(name, spelling(function, **sizes))


def draw_seed(seed, kinds, is_large):
    name, soc = kinds[seed % len(kinds)], CHIPS[seed // len(kinds) % len(CHIPS)]
    rng = random.Random(f"{name} {seed}")
    return name, soc, rng, KINDS[name](Draw(rng, is_large, soc))


def find_problems(kernels):
    """The kernels of one op, and those that only pass on its result, as a change of layout does."""
    problems = []
    for kernel in kernels:
        if not problems or (
            kernel["roofline_us"] and kernel["location"] != problems[-1][0]["location"]
        ):
            problems.append([])
        problems[-1].append(kernel)
    return problems


def time_seed(seed, kinds, folder):
    """Yields each property's ratio, what it is about, and its excuse."""
    name, soc, rng, problem = draw_seed(seed, kinds, True)
    sizes, first = problem.sizes, problem.spellings[0]
    # From one to two is twice the work.
    grown = rng.choice([key for key in sizes if sizes[key] > 2] or [None])
    text = write("base", first, sizes)
    if grown:
        text += write("size", first, sizes | {grown: sizes[grown] + 1})
    if other := rng.choice(problem.spellings[1:] or [None]):
        text += write("spelling", other, sizes)
    source, report = folder / f"{seed}.mlir", folder / f"{seed}.json"
    source.write_text(text)
    label = f"seed {seed}, {name} on {soc}, {sizes}"
    command = [
        "ascend-opt",
        source,
        f"--estimate-latency=soc={soc} report={report}",
        "--mlir-disable-threading",
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode or "not modelled" in done.stderr:
        return [("failure", 1, f"{label}: {done.stderr[:400]}", None)]
    functions = {own["name"]: own for own in json.loads(report.read_text())["functions"]}
    found = []
    for own in functions.values():
        for kernels in find_problems(own["kernels"]):
            slowest = max(kernels, key=lambda kernel: kernel["pipeline_us"])
            time = sum(kernel["pipeline_us"] for kernel in kernels)
            bound = sum(kernel["roofline_us"] + kernel["launch_us"] for kernel in kernels)
            text = (
                f"{label}: {slowest['name']} of @{own['name']}, {time:.0f} us, {slowest['bound']}"
            )
            found.append(("bound", time / bound, text))
        found += [
            ("failure", 1, f"{label}: {kernel['name']} of @{own['name']} beats its Roofline")
            for kernel in own["kernels"]
            if kernel["pipeline_us"] < kernel["roofline_us"]
        ]
    found = [
        max(same, key=lambda entry: entry[1])
        for _, same in groupby(sorted(found), lambda entry: entry[0])
    ]
    for key in functions.keys() & LIMITS.keys():
        times = functions["base"]["pipeline_us"], functions[key]["pipeline_us"]
        change = grown if key == "size" else other.__name__
        found.append(
            (
                key,
                max(times) / min(times),
                f"{label}: {change}, {times[0]:.0f} to {times[1]:.0f} us",
            )
        )
    return [(*entry, problem.excuses.get(entry[0])) for entry in found]


def run_seed(seed, kinds, folder):
    name, soc, rng, problem = draw_seed(seed, kinds, False)
    source = folder / f"{seed}.mlir"
    spelling = rng.choice(problem.spellings)
    source.write_text(write("f", spelling, problem.sizes))
    command = ["ascend-run", source, "--compare", f"--soc={soc}"]
    done = subprocess.run(command, capture_output=True, text=True)
    label = f"seed {seed}, {name} as {spelling.__name__} on {soc}, {problem.sizes}"
    return [("failure", 1, f"{label}: {(done.stdout + done.stderr)[:400]}", None)] * bool(
        done.returncode
    )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("mode", choices=["time", "run"])
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--rounds", type=int, default=1, help="seeds for each kind and chip")
    parser.add_argument("--kind", action="append", choices=sorted(KINDS))
    parser.add_argument("--keep", type=Path, help="a folder to leave the inputs in")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    kinds = sorted(KINDS)
    seeds = range(options.first, options.first + options.rounds * len(kinds) * len(CHIPS))
    seeds = [seed for seed in seeds if kinds[seed % len(kinds)] in (options.kind or kinds)]
    check = time_seed if options.mode == "time" else run_seed
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(options.jobs) as pool:
        each = pool.map(lambda seed: check(seed, kinds, options.keep or Path(folder)), seeds)
        found = sorted((entry for own in each for entry in own), key=lambda entry: -entry[1])

    broken = [entry for entry in found if entry[1] >= LIMITS.get(entry[0], 0) and not entry[3]]
    for key, ratio, text, _ in broken:
        print(f"BROKEN {key} {ratio:.2f}: {text}")
    worst = {}
    for key, ratio, text, excuse in found:
        worst.setdefault((key, excuse or ""), f"{ratio:.2f}, {text}")
    for (key, excuse), text in sorted(worst.items()):
        if key in LIMITS:
            print(f"worst {key}{f' where {excuse}' * bool(excuse)}: {text}")
    print(f"{len(seeds)} seeds, {len(broken)} broken")
    sys.exit(bool(broken))


if __name__ == "__main__":
    main()
