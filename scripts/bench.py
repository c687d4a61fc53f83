"""Times the tools. `./dev bench` builds them and calls this."""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

RUNS = 3
UPSTREAM_PIPELINE = (
    "builtin.module(inline,func.func(tosa-to-linalg-named,tosa-to-linalg),canonicalize,cse)"
)


def seconds(*command: str | Path) -> float | None:
    """The best of a few runs; None if the command fails."""
    times = []
    for _ in range(RUNS):
        start = time.perf_counter()
        if subprocess.run(command, capture_output=True, check=False).returncode:
            return None
        times.append(time.perf_counter() - start)
    return min(times)


def required(*command: str | Path) -> float:
    elapsed = seconds(*command)
    if elapsed is None:
        raise SystemExit(f"failed: {' '.join(map(str, command))}")
    return elapsed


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


def bench_matmuls(tools: Path, folder: Path) -> None:
    size = 2048
    elapsed = required(tools / "ascend-run", write_matmul(folder, size))
    print(f"ascend-run, f16 matmul of {size} cubed: {2 * size**3 / elapsed / 1e9:.1f} GFLOP/s\n")

    print("matmul  estimate s  exact / folded time  folded / exact latency")
    report = folder / "report.json"
    for size in (2048, 8192, 16384):
        times, latencies = [], []
        for exact in ("false", "true"):
            option = f"--estimate-latency=exact={exact} report={report}"
            times.append(required(tools / "ascend-opt", option, write_matmul(folder, size)))
            latencies.append(json.loads(report.read_text())["functions"][0]["pipeline_us"])
        speed, agreement = times[1] / times[0], latencies[0] / latencies[1]
        print(f"{size:6}  {times[0]:10.2f}  {speed:19.1f}  {agreement:22.3f}")


def bench_models(tools: Path, mlir_opt: Path, models: Path) -> None:
    print(f"\n{'model':36}  estimate s  over mlir-opt")
    for path in sorted(models.glob("*.mlir")):
        ours = seconds(tools / "ascend-opt", "--estimate-latency", path)
        upstream = seconds(mlir_opt, f"--pass-pipeline={UPSTREAM_PIPELINE}", path)
        if ours is None or upstream is None:
            print(f"{path.stem:36}  {'ascend-opt' if ours is None else 'mlir-opt'} refuses it")
        else:
            print(f"{path.stem:36}  {ours:10.2f}  {ours / upstream:13.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, required=True)
    parser.add_argument("--mlir-opt", type=Path, required=True)
    parser.add_argument("models", type=Path, nargs="?", help="a folder of .mlir files")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench_matmuls(args.bin, Path(folder))
    if args.models:
        bench_models(args.bin, args.mlir_opt, args.models)


if __name__ == "__main__":
    main()
