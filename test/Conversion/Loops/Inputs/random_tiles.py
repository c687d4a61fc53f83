"""Tiles random ops with upstream's transforms.

Each result must compute what the untiled function does, and be one launch, not counting the
kernels that convert an untiled convolution's layouts too. The files of a case that fails are kept.
"""

import argparse
import json
import sys
from pathlib import Path
from random import Random

from programs import OTHERS, PRODUCTS, Function, Schedule, pick_sizes, run

BUFFERIZE = "--one-shot-bufferize=bufferize-function-boundaries"
IDENTITY = BUFFERIZE + " function-boundary-type-conversion=identity-layout-map"
CLEANUPS = ["--canonicalize", "--cse", "--loop-invariant-code-motion"]


def make_schedule(random, f, unit):
    s = Schedule(f)
    kept = [at for at in range(len(f.loops)) if at not in f.reduced + f.whole]
    sizes = pick_sizes(random, f, unit, kept)
    # Other producers than a fill have to be in the loops to be in the launch.
    has_producers = len(f.ops) > 1 + bool(f.reduced)
    ways = ["forall", "threads", "fuse"]
    if not has_producers:
        ways += ["for", "interchange"]
        ways += ["partial_for", "partial_forall"] if len(f.reduced) == 1 else []
    way = random.choice(ways)
    if way == "forall":
        s.tile_forall(sizes)
    elif way == "threads":
        counts = [size and -(-extent // size) for extent, size in zip(f.loops, sizes, strict=True)]
        s.tile_forall(counts, "num_threads")
    elif way == "fuse":
        text = f"structured.fuse {s.op} tile_sizes {sizes}"
        s.op, *s.loops = s.add(text, results=1 + sum(map(bool, sizes)))
    elif way == "interchange":
        sizes = pick_sizes(random, f, unit, kept + f.reduced)
        s.tile_for(sizes, random.sample(range(len(sizes)), len(sizes)))
    elif way == "partial_for":
        sizes = pick_sizes(random, f, unit, f.reduced)
        s.add(f"structured.tile_reduction_using_for {s.op} by tile_sizes = {sizes}", results=4)
    elif way == "partial_forall":
        counts = [0] * len(kept) + [2]
        counts.insert(f.reduced[0], counts.pop())
        text = f"structured.tile_reduction_using_forall {s.op} by num_threads = {counts}"
        s.add(text + " tile_sizes = []", results=4)
    else:
        s.tile_for(sizes)
    if way not in ("for", "forall", "threads", "fuse"):
        return s, way
    if way in ("forall", "threads") and (has_producers or random.random() < 0.5):
        s.fuse_producers()
    if random.random() < 0.4:
        way += "+inner"
        s.tile_for(pick_sizes(random, f, unit, f.reduced or kept))
    return s, way


def pick_passes(random):
    passes = [name for name in CLEANUPS if random.random() < 0.5]
    if random.random() < 0.2:
        passes.append("--linalg-fold-unit-extent-dims")
    if random.random() < 0.15:
        passes.append("--linalg-generalize-named-ops")
    if random.random() < 0.4:
        passes.append(random.choice([BUFFERIZE, IDENTITY]))
        later = [*CLEANUPS, "--fold-memref-alias-ops"]
        later.append(random.choice(["--scf-forall-to-parallel", "--scf-forall-to-for"]))
        passes += [name for name in later if random.random() < 0.4]
    return passes


def find_fault(tiled, original, soc):
    done = run("ascend-run", tiled, "--reference", original, "--soc", soc)
    if done.returncode:
        return f"against the original, status {done.returncode}: {done.stdout}{done.stderr}"
    done = run("ascend-run", tiled, "--compare", "--soc", soc)
    if done.returncode:
        return f"against itself, status {done.returncode}: {done.stdout}{done.stderr}"
    options = f"--estimate-latency=soc={soc} advice=false report=/dev/stdout"
    launches = []
    for path in (original, tiled):
        done = run("ascend-opt", path, options, "-o", "/dev/null")
        if done.returncode:
            return f"no estimate: {done.stderr}"
        function = json.loads(done.stdout)["functions"][0]
        if function["partial"]:
            return f"partial: {done.stderr}"
        launches.append([(own["name"], own.get("count", 1)) for own in function["kernels"]])
    converts = any(name.startswith("conv") for name, _ in launches[0])
    if sum(count for _, count in launches[1]) > (len(launches[0]) if converts else 1):
        return f"not one launch: {launches[1][:6]}\n{done.stderr}"
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=33, help="the number of seeds")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    failed = refused = 0
    for seed in range(options.first, options.first + options.count):
        random, f = Random(seed), Function()
        family = (PRODUCTS + OTHERS)[seed % len(PRODUCTS + OTHERS)]
        family(f, random)
        schedule, way = make_schedule(random, f, random.choice([16, 16, 8, 1]))
        passes, soc = pick_passes(random), random.choice(["910B1", "950PR"])
        case = f"seed {seed}: {family.__name__}, {way}, {soc}, {' '.join(passes)}"
        done = schedule.apply(*passes)
        if done.returncode:
            refused += 1
            print(f"{case}\n  upstream refuses: {done.stderr[:200]}", flush=True)
            continue
        tiled, original = (options.folder / f"{seed}{end}.mlir" for end in ("", "-original"))
        tiled.write_text(done.stdout)
        original.write_text(str(f))
        if fault := find_fault(tiled, original, soc):
            failed += 1
            print(f"{case}\n  {fault[:1500]}", flush=True)
        else:
            tiled.unlink()
            original.unlink()
    print(f"{options.count} cases: {failed} fail, and upstream refuses {refused}")
    sys.exit(failed > 0 or refused > options.count // 10)


main()
