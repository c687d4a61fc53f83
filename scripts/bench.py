"""Times the tools, and tests the search. `./dev bench` builds them and calls this."""

import argparse
import json
import os
import random
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from bench_search import Json, bench_search

RUNS = 3
UPSTREAM_PIPELINE = (
    "builtin.module(inline,func.func(tosa-to-linalg-named,tosa-to-linalg),canonicalize,cse)"
)
PARTS = ("matmuls", "attention", "layers", "llm", "chains", "models", "grid", "requests", "search")
Command = list[str | Path]


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def measure(*commands: Command, runs: int = RUNS) -> list[Cost] | None:
    """The best of a few runs of each command, taken in turns; None if one fails."""
    costs: list[list[Cost]] = [[] for _ in commands]
    for _ in range(runs):
        for command, own in zip(commands, costs, strict=True):
            start = time.perf_counter()
            with subprocess.Popen(
                command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            ) as process:
                _, status, usage = os.wait4(process.pid, 0)
            if status:
                return None
            own.append(Cost(time.perf_counter() - start, usage.ru_maxrss / 1e3))
    return [min(own) for own in costs]


def required(*commands: Command, runs: int = RUNS) -> list[Cost]:
    costs = measure(*commands, runs=runs)
    if costs is None:
        raise SystemExit(f"one of these failed: {commands}")
    return costs


def write_matmul(folder: Path, size: int) -> Path:
    tensor = f"tensor<{size}x{size}xf16>"
    path = folder / f"matmul{size}.mlir"
    path.write_text(
        f"func.func @matmul(%a: {tensor}, %b: {tensor}) -> {tensor} {{\n"
        f"  %zero = arith.constant dense<0.0> : {tensor}\n"
        f"  %c = linalg.matmul ins(%a, %b : {tensor}, {tensor}) outs(%zero : {tensor})"
        f" -> {tensor}\n"
        f"  return %c : {tensor}\n}}\n"
    )
    return path


def write_layers(folder: Path, layers: int) -> Path:
    """Each layer is a product, a residual sum, a tanh and a softmax."""
    tensor = "tensor<1024x1024xf16>"
    weights = "".join(f", %w{layer}: {tensor} {{ascend.weight}}" for layer in range(layers))
    lines = [
        f"func.func @layers(%x0: {tensor}{weights}) -> {tensor} {{",
        f"%zero = arith.constant dense<0.0> : {tensor}",
    ]
    result = f"outs(%zero : {tensor}) -> {tensor}"
    for n in range(layers):
        lines += [
            f"%p{n} = linalg.matmul ins(%x{n}, %w{n} : {tensor}, {tensor}) {result}",
            f"%s{n} = arith.addf %p{n}, %x{n} : {tensor}",
            f"%t{n} = math.tanh %s{n} : {tensor}",
            f"%x{n + 1} = linalg.softmax dimension(1) ins(%t{n} : {tensor}) {result}",
        ]
    path = folder / f"layers{layers}.mlir"
    path.write_text("\n".join([*lines, f"return %x{layers} : {tensor}", "}"]))
    return path


def to_estimate(tools: Path, path: Path) -> Command:
    return [tools / "ascend-opt", "--estimate-latency", path]


def bench_matmuls(tools: Path, folder: Path) -> None:
    opt, report = tools / "ascend-opt", folder / "report.json"
    sizes = (2048, 8192, 16384)
    costs = required(*(to_estimate(tools, write_matmul(folder, size)) for size in sizes))
    print("\nmatmul  estimate s  over the first")
    for size, cost in zip(sizes, costs, strict=True):
        print(f"{size:6}  {cost.seconds:10.3f}  {cost.seconds / costs[0].seconds:14.1f}")

    exact = f"--estimate-latency=exact=true tiling=vendor report={report}"
    [cost] = required([opt, "--mlir-disable-threading", exact, write_matmul(folder, 16384)])
    instructions = json.loads(report.read_text())["functions"][0]["kernels"][0]["instructions"]
    print(
        f"exact simulation: {instructions / cost.seconds / 1e6:.1f} million instructions a second"
    )

    [cost] = required([tools / "ascend-run", write_matmul(folder, 2048)])
    print(f"ascend-run, f16 matmul of 2048 cubed: {2 * 2048**3 / cost.seconds / 1e9:.1f} GFLOP/s")


def write_causal_attention(folder: Path, tokens: int) -> Path:
    tensor = f"tensor<32x{tokens}x128xf16>"
    path = folder / f"attention{tokens}.mlir"
    path.write_text(
        f"func.func @attend(%q: {tensor}, %k: {tensor}, %v: {tensor}) -> {tensor} {{\n"
        "%o = ascend.attention %q, %k, %v {scale = 0.088 : f32, causal}\n"
        f": ({tensor}, {tensor}, {tensor}) -> {tensor}\nreturn %o : {tensor}\n}}"
    )
    return path


def bench_attention(tools: Path, folder: Path) -> None:
    short, long = (write_causal_attention(folder, tokens) for tokens in (8192, 131072))
    first, second = required(to_estimate(tools, short), to_estimate(tools, long))
    print(
        f"\ncausal attention, 128k tokens over 8k: {second.seconds / first.seconds:.1f} times "
        f"the time ({second.seconds:.2f} s), {second.megabytes:.0f} MB"
    )
    report, times = folder / "report.json", []
    for exact in ("false", "true"):
        option = f"--estimate-latency=exact={exact} report={report}"
        required([tools / "ascend-opt", option, short], runs=1)
        times.append(json.loads(report.read_text())["functions"][0]["pipeline_us"])
    print(f"at 8k, folding is {abs(times[0] / times[1] - 1):.1%} from the exact simulation")


def bench_layers(tools: Path, folder: Path) -> None:
    few, many = required(
        *(to_estimate(tools, write_layers(folder, count)) for count in (100, 1000))
    )
    print(
        f"\n1000 layers over 100: {many.seconds / few.seconds:.1f} times the time "
        f"({many.seconds:.2f} s), {many.megabytes / few.megabytes:.1f} times the memory "
        f"({many.megabytes:.0f} MB)"
    )


def bench_llm(tools: Path, folder: Path) -> None:
    config = json.loads((Path(__file__).parent.parent / "examples/qwen3-8b.json").read_bytes())
    commands: list[Command] = []
    for count in (4, 64):
        path = folder / f"config{count}.json"
        path.write_text(json.dumps(config | {"num_hidden_layers": count}))
        commands.append([tools / "ascend-llm", path, "--tp=2"])
    few, many = required(*commands)
    print(
        f"\nascend-llm, 64 layers over 4: {many.seconds / few.seconds:.2f} times the time "
        f"({many.seconds:.2f} s)"
    )


def write_chain(folder: Path, ops: int) -> Path:
    """Elementwise ops in a random order, so that no two of its kernels are equal."""
    rng, tensor = random.Random(ops), "tensor<128x512xf16>"
    arguments, lines = [f"%v0: {tensor}"], []
    for n in range(ops):
        op = rng.choice(["math.absf", "math.exp", "arith.addf", "arith.mulf"])
        other = f", %a{n}" if op.startswith("arith") else ""
        arguments += [f"%a{n}: {tensor}"] if other else []
        lines.append(f"%v{n + 1} = {op} %v{n}{other} : {tensor}")
    head = f"func.func @chain({', '.join(arguments)}) -> {tensor} {{"
    path = folder / f"chain{ops}.mlir"
    path.write_text("\n".join([head, *lines, f"return %v{ops} : {tensor}", "}"]))
    return path


def bench_chains(tools: Path, folder: Path) -> None:
    few, many = required(*(to_estimate(tools, write_chain(folder, ops)) for ops in (100, 1000)))
    print(
        f"\na chain of 1000 elementwise ops over one of 100: "
        f"{many.seconds / few.seconds:.1f} times the time ({many.seconds:.2f} s)"
    )


def bench_models(tools: Path, mlir_opt: Path, models: Path) -> None:
    print(f"\n{'model':36}  estimate s  over mlir-opt    MB")
    for path in sorted(models.glob("*.mlir")):
        costs = measure(
            to_estimate(tools, path),
            [mlir_opt, f"--pass-pipeline={UPSTREAM_PIPELINE}", path],
        )
        if costs is None:
            print(f"{path.stem:36}  one of the two refuses it")
            continue
        ours, upstream = costs
        print(
            f"{path.stem:36}  {ours.seconds:10.2f}  "
            f"{ours.seconds / upstream.seconds:13.1f}  {ours.megabytes:4.0f}"
        )


def write_requests(path: Path, requests: list[Json]) -> Path:
    path.write_text(json.dumps(requests))
    return path


def read_requests(*paths: Path) -> list[Json]:
    rows = [json.loads(line) for path in paths for line in path.read_text().splitlines()]
    return [row["request"] | {"accelerator": row["soc"]} for row in rows]


def bench_grid(tools: Path, measured: Path, folder: Path) -> None:
    requests = read_requests(measured / "matmul-grid.jsonl")

    def to_answer(**extra: object) -> Command:
        changed = [each | {"extra_param": each["extra_param"] | extra} for each in requests]
        path = write_requests(folder / f"{extra['tiling']}.json", changed)
        return [tools / "ascend-model", "--jobs=1", "-i", path]

    print()
    for libraries in (False, True):
        best, vendor = required(
            *(to_answer(tiling=mode, library_tilings=libraries) for mode in ("best", "vendor"))
        )
        print(
            f"{len(requests)} matmuls {'with' if libraries else 'without'} the libraries' tilings: "
            f"{best.seconds / len(requests) * 1e3:.1f} ms each on one core, "
            f"{best.seconds / vendor.seconds:.1f} times the time at tiling=vendor"
        )


def bench_requests(tools: Path, measured: Path, theirs: Path | None, folder: Path) -> None:
    model, path = tools / "ascend-model", folder / "requests.json"
    requests = read_requests(*sorted(measured.glob("*.jsonl")))
    [cost] = required([model, "--jobs=1", "-i", write_requests(path, requests)], runs=1)
    print(
        f"\n{len(requests)} requests with their full search: "
        f"{cost.seconds / len(requests) * 1e3:.1f} ms each on one core"
    )
    for family, op in (("matmul", "MatMul"), ("attention", "FlashAttention")) if theirs else ():
        # msOpModeling has none of our extra keys, so only requests that need none are compared.
        plain = [
            {key: value for key, value in each.items() if key not in ("extra_param", "accelerator")}
            for each in read_requests(measured / f"{family}.jsonl")
            if each["op_name"] == op and list(each["extra_param"]) == ["l2_resident"]
        ]
        arguments: Command = ["-i", write_requests(path, plain), "-s", "910B1"]
        ours, other = required([model, *arguments], [str(theirs), *arguments], runs=1)
        print(
            f"{len(plain)} {op}: {ours.seconds:.2f} s, "
            f"and msOpModeling takes {other.seconds / ours.seconds:.1f} times as long"
        )


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--bin", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--mlir-opt", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument(
        "data", type=Path, nargs="?", help="a folder that holds models/ and measured/"
    )
    parser.add_argument("--only", choices=PARTS, action="append", help="run just these parts")
    parser.add_argument("--shapes", type=int, default=200, help="random operators of each kind")
    parser.add_argument("--seed", type=int, default=0, help="for those")
    parser.add_argument("--msopmodeling", type=Path, metavar="PROGRAM", help="time it beside ours")
    args = parser.parse_args()
    parts = args.only or PARTS
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if "matmuls" in parts:
            bench_matmuls(args.bin, folder)
        if "attention" in parts:
            bench_attention(args.bin, folder)
        if "layers" in parts:
            bench_layers(args.bin, folder)
        if "llm" in parts:
            bench_llm(args.bin, folder)
        if "chains" in parts:
            bench_chains(args.bin, folder)
        if "models" in parts and args.data:
            models = args.data / "models"
            bench_models(args.bin, args.mlir_opt, models if models.is_dir() else args.data)
        has_measurements = args.data and (args.data / "measured").is_dir()
        if "grid" in parts and has_measurements:
            bench_grid(args.bin, args.data / "measured", folder)
        if "requests" in parts and has_measurements:
            bench_requests(args.bin, args.data / "measured", args.msopmodeling, folder)
    if "search" in parts:
        bench_search(args.bin / "ascend-model", args.shapes, args.seed)


if __name__ == "__main__":
    main()
