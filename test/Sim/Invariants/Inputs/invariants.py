"""Checks the invariants of the cost model on random models: invariants.py FOLDER INVARIANT...

ASCEND_PROPERTY_SEED is the first seed and ASCEND_PROPERTY_CASES the number of models. The functions
that break an invariant are left in FOLDER, each with the command that estimates it.

An invariant is a generator. It yields the estimates that it needs as a list of `Job`s, so that
those of all models can share a few runs of ascend-opt, and then a text for each violation.
"""

import json
import math
import os
import random
import re
import subprocess
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import models

# The report has six decimals.
ROUNDING = 1e-5
FOLDING_ERROR = 0.01
# The search stops climbing when a step gains little, so it can miss a tiling by about this much.
SEARCH_LOSS = 0.1
# Always run: a pooling and a matmul whose best tilings are hard to reach, and a weight that each
# trip of a loop reshapes.
HARD_SEEDS = (21, 228, 274)
# What a faster chip has more of, and how many times as much.
BANDWIDTHS = [
    {"memory.peak_gb_per_s": 1.25},
    {"l2.peak_gb_per_s": 1.5},
    {"memory.peak_gb_per_s": 2, "l2.peak_gb_per_s": 2},
]


@dataclass
class Job:
    text: str
    options: str
    report: dict = None
    # The times that are written on the function's ops.
    shares: list = None

    @property
    def us(self):
        return self.report["pipeline_us"]

    @property
    def kernels(self):
        return self.report["kernels"]


def make_job(model, text=None, options="", soc=None):
    # Ranks belong to a whole module, so functions on several cards get their own.
    ranks = " rank=0" if model.kind is models.all_reduce else ""
    options = f"soc={soc or model.soc} advice=false{ranks} {options}".strip()
    return Job(text or models.inlined(model.build()), options)


def estimate(jobs):
    batches = defaultdict(list)
    for job in jobs:
        batches[job.options].append(job)
    for options, batch in batches.items():
        source = "".join(job.text.replace("@NAME", f"@f{i}") for i, job in enumerate(batch))
        Path("batch.mlir").write_text(source, encoding="utf-8")
        command = ["ascend-opt", "batch.mlir", f"--estimate-latency={options} report=batch.json"]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
        assert done.returncode == 0, f"{command} fails in {Path.cwd()}:\n{done.stderr}"
        functions = json.loads(Path("batch.json").read_text(encoding="utf-8"))["functions"]
        reports = {function["name"]: function for function in functions}
        texts = dict(re.findall(r"func\.func @(\w+)[^\n]*\n(.*?)\n  }\n", done.stdout, re.DOTALL))
        for index, job in enumerate(batch):
            job.report = reports[f"f{index}"]
            times = re.findall(
                r"pipeline_us = (\S+) : f64, roofline_us = (\S+)", texts[f"f{index}"]
            )
            job.shares = [tuple(map(float, pair)) for pair in times]
            assert job.kernels and not job.report["partial"], (job.text, job.report["unmodelled"])


def variants(model):
    """The model as it is estimated by default, and under one other set of options."""
    others = ["fuse=false", "l2=warm", "tiling=vendor"]
    return [make_job(model), make_job(model, options=random.Random(model.seed).choice(others))]


def bounds(model):
    """Neither the Roofline nor any pipe's busy time is above the time of a kernel's body."""
    yield (jobs := variants(model))
    for job in jobs:
        if not 0 < job.report["roofline_us"] <= job.us:
            yield f"the Roofline is {job.report['roofline_us']} us, and the total {job.us}"
        for kernel in job.kernels:
            body = kernel["pipeline_us"] - kernel["launch_us"]
            for name, us in {"the Roofline": kernel["roofline_us"], **kernel["pipes_us"]}.items():
                if not 0 <= us <= body + ROUNDING:
                    yield f"{name} takes {us} us of the {body} of {kernel['name']}"


def shares(model):
    """The ops' shares add up to the kernels' times, and so to the total."""
    yield (jobs := variants(model))
    for job in jobs:
        for column, key in enumerate(["pipeline_us", "roofline_us"]):
            ops = sum(share[column] for share in job.shares)
            streams = Counter()
            for kernel in job.kernels:
                streams[kernel["kind"] == "collective"] += kernel[key] * kernel.get("count", 1)
            # In these models a collective overlaps with nothing, but a lower bound allows that.
            total = max(streams.values()) if key == "roofline_us" else streams.total()
            if max(abs(ops - streams.total()), abs(total - job.report[key])) > 10 * ROUNDING:
                yield f"{key} is {job.report[key]}; the ops have {ops}, and the streams {streams}"


def count_traffic(kernels):
    """The bytes that leave each memory, and those that enter it."""
    leaving, entering = Counter(), Counter()
    for kernel in kernels:
        for path, count in kernel["bytes"].items():
            source, target = path.split("_2_")
            leaving[source] += count
            entering[target] += count
    return leaving, entering


def find_lost_bytes(kernel):
    leaving, entering = count_traffic([kernel])
    # Nothing is computed in L1, so what comes in goes on, once or more often.
    if leaving["L1"] < entering["L1"]:
        yield "leaves bytes unused in L1"
    if leaving["L1"] and not entering["L1"]:
        yield "takes bytes out of L1 that never came in"
    product = [kernel["macs"], entering["L0A"], entering["L0B"], leaving["L0C"]]
    if any(product) and not all(product):
        yield "has some of the operands, multiply-adds and results of a product, but not all"
    if bool(leaving["UB"]) != bool(entering["UB"]):
        yield "moves bytes only into UB, or only out of it"


def conservation(model):
    """Inputs are read, results are written, and folding loses and invents no work."""
    yield (jobs := [make_job(model), make_job(model, options="exact=true")])
    folded, exact = jobs
    body = model.build()
    leaving, entering = count_traffic(folded.kernels)
    inputs = sum(argument.bytes for argument in body.arguments) - body.unread
    if leaving["GM"] < inputs or entering["GM"] < body.result.bytes:
        yield (
            f"it reads {leaving['GM']} of {inputs} bytes, "
            f"and writes {entering['GM']} of {body.result.bytes}"
        )
    streams = model.kind is models.elementwise and len(folded.kernels) == 1
    if streams and (leaving["GM"], entering["GM"]) != (inputs, body.result.bytes):
        yield f"it moves {folded.kernels[0]['bytes']}, and not each byte once"
    for kernel, unfolded in zip(folded.kernels, exact.kernels, strict=True):
        for text in find_lost_bytes(kernel):
            yield f"{kernel['name']} {text}: {kernel['bytes']}"
        for key in ("bytes", "instructions"):
            if kernel[key] != unfolded[key]:
                yield f"{kernel['name']} has {key} {kernel[key]}, but {unfolded[key]} if exact"


def calls(model):
    """A call costs what its inlined form does."""
    yield (jobs := [make_job(model), make_job(model, models.called(model.build()))])
    inlined, called = jobs
    if called.us != inlined.us or not math.isclose(
        called.shares[0][0], called.us, abs_tol=ROUNDING
    ):
        yield f"the call takes {called.us} us and holds {called.shares}; inlined {inlined.us}"


@cache
def get_parameters(soc):
    return json.loads(subprocess.check_output(["ascend-model", "chip", "-s", soc]))


def loops(model):
    """A loop of kernels is within 2% of its unrolled, unfused form, at the same tilings.

    The search gives the first, cold trip of the unrolled form tilings of its own. Where L2
    overflows, the forms use different buffers and so write back different amounts of dead data.
    """
    body = model.square().build()
    if body.result.type != body.arguments[0].type:
        yield []
        return
    trips = random.Random(model.seed).choice([2, 3, 5, 8])
    forms = [form(body, trips) for form in (models.looped, models.unrolled)]
    gaps = {"vendor": 0.02, "best": 0.1}
    options = [f"fuse=false tiling={tiling}" for tiling in gaps]
    yield (jobs := [make_job(model, text, each) for each in options for text in forms])
    chip = get_parameters(model.soc)
    for (tiling, gap), looped, unrolled in zip(gaps.items(), jobs[::2], jobs[1::2], strict=True):
        fits = unrolled.report["peak_memory_bytes"] <= chip["l2.bytes"] * chip["l2.usable_share"]
        if fits and abs(looped.us / unrolled.us - 1) > gap:
            yield f"at {tiling}, {trips} trips take {looped.us} us, and {unrolled.us} unrolled"


def write_faster_chip(soc, number):
    path = Path(f"{soc}-{number}.json")
    chip = {"format": 1, "inherits": soc}
    for key, factor in BANDWIDTHS[number].items():
        level, parameter = key.split(".")
        chip[level] = {parameter: get_parameters(soc)[key] * factor}
    path.write_text(json.dumps(chip), encoding="utf-8")
    return path


def bandwidth(model):
    """With more bandwidth the same kernels are no slower, and others lose only by the search."""
    number = random.Random(model.seed).randrange(len(BANDWIDTHS))
    # The vendor's rules do not look at the bandwidth.
    gaps = {"fuse=false tiling=vendor": FOLDING_ERROR, "": SEARCH_LOSS}
    socs = [model.soc, write_faster_chip(model.soc, number)]
    yield (jobs := [make_job(model, options=each, soc=soc) for each in gaps for soc in socs])
    for gap, plain, faster in zip(gaps.values(), jobs[::2], jobs[1::2], strict=True):
        if faster.us > (1 + gap) * plain.us:
            yield f"it takes {plain.us} us, but {faster.us} with {BANDWIDTHS[number]}"


def halves(model):
    """An aligned problem of half the size is never more than 5% slower."""
    model = model.aligned()
    # Some kinds ignore a size, or take their axis from it.
    axes = [
        axis
        for axis in range(3)
        if sum(t.bytes for t in model.halved(axis).build().arguments)
        < sum(t.bytes for t in model.build().arguments)
    ]
    smaller = model.halved(random.Random(model.seed).choice(axes))
    yield (jobs := [make_job(model), make_job(smaller)])
    whole, half = jobs
    if half.us > 1.05 * whole.us:
        yield f"{model.sizes} takes {whole.us} us, but {smaller.sizes} takes {half.us}"


INVARIANTS = {
    invariant.__name__: invariant
    for invariant in (bounds, shares, conservation, calls, loops, bandwidth, halves)
}


def main():
    folder, *names = sys.argv[1:]
    Path(folder).mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    first = int(os.environ.get("ASCEND_PROPERTY_SEED", 1))
    count = int(os.environ.get("ASCEND_PROPERTY_CASES", 36))
    seeds = sorted({*range(first, first + count), *HARD_SEEDS})
    cases = []
    for model in map(models.Model.draw, seeds):
        for name in names:
            invariant = INVARIANTS[name](model)
            cases.append((name, model, next(invariant), invariant))
    estimate([job for _, _, jobs, _ in cases for job in jobs])

    broken = 0
    for name, model, jobs, invariant in cases:
        violations = list(invariant)
        broken += bool(violations)
        for text in violations:
            print(f"{name}, seed {model.seed}, {model.kind.__name__} on {model.soc}: {text}")
        for index, job in enumerate(jobs if violations else []):
            path = Path(f"{name}-{model.seed}-{index}.mlir").resolve()
            path.write_text(job.text, encoding="utf-8")
            print(f"  ascend-opt {path} --estimate-latency='{job.options} table=true'")
    print(f"{broken} of {sum(bool(jobs) for _, _, jobs, _ in cases)} cases break an invariant")
    sys.exit(bool(broken) or not cases)


main()
