"""Runs ascend-model and msOpModeling on one file, and prints the table of docs/msopmodeling.md."""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
# These are not figures, and the two tools give them different forms.
SKIPPED_KEYS = (
    "tiling_info",
    "ascend_c",
    "catlass",
    "tuning_candidates",
    "kernels",
    "warnings",
    "error_stack",
)

Object = dict[str, Any]


def run(command: Sequence[str], requests: Path, soc: str) -> list[Object]:
    """The results in request order. The exit status is 1 if any failed, so it is not checked."""
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "out.json")
        line = [*command, "-i", str(requests), "-s", soc, "-o", str(output)]
        try:
            process = subprocess.run(line, capture_output=True, check=False)
        except OSError as error:
            raise SystemExit(f"cannot run {command[0]}: {error.strerror}") from None
        if not output.exists():
            raise SystemExit(f"no result, and exit status {process.returncode}: {' '.join(line)}")
        results = json.loads(output.read_bytes())
    return [results[f"OP_{index}"] for index in range(len(results))]


def show(value: object) -> str:
    if value is None:
        return ""
    if not isinstance(value, int | float):
        return str(value)
    return f"{value:,.0f}" if value == round(value) or value >= 1e5 else f"{value:,.3f}"


def show_latency(result: Object) -> str:
    return "error" if "error" in result else f"{result['latency']:,.2f}"


def flatten(result: Object) -> Object:
    """A dot stands for nesting."""
    if "error" in result:
        return {"error": "yes"}
    flat: Object = {}
    for key, value in result.items():
        if key in SKIPPED_KEYS:
            continue
        if isinstance(value, dict):
            flat |= {f"{key}.{inner}": figure for inner, figure in value.items()}
        else:
            flat[key] = value
    return flat


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int) -> None:
    print("| " + " | ".join(header) + " |")
    print("|" + "---|" * text_columns + "--:|" * (len(header) - text_columns))
    for row in rows:
        print("|" + "".join(f" {cell} |" if cell else " |" for cell in row))


def print_latencies(requests: list[Object], theirs: list[Object], ours: list[Object]) -> None:
    rows = []
    for request, their, our in zip(requests, theirs, ours, strict=True):
        shapes = ", ".join("x".join(map(str, shape)) for shape in request.get("input_shapes", []))
        types = request.get("input_precision") or ""
        rows.append(
            [
                request.get("op_name", ""),
                shapes,
                types if isinstance(types, str) else types[0],
                f"`{request.get('backend_type', 'eng')}`",
                show_latency(their),
                show_latency(our),
            ]
        )
    header = ["Operator", "Inputs", "Type", "Mode", "Theirs, us", "Ours, us"]
    print_table(header, rows, text_columns=4)


def print_keys(requests: list[Object], theirs: list[Object], ours: list[Object]) -> None:
    header = ["Key"]
    columns: list[Object] = []
    for request, their, our in zip(requests, theirs, ours, strict=False):
        name = f"{request.get('op_name', '')} `{request.get('backend_type', 'eng')}`"
        header += [f"{name}, theirs", "Ours"]
        columns += [flatten(their), flatten(our)]
    keys = list(dict.fromkeys(key for column in columns for key in column))
    groups = [key.partition(".")[0] for key in keys]
    keys.sort(key=lambda key: groups.index(key.partition(".")[0]))
    rows = [[f"`{key}`", *(show(column.get(key)) for column in columns)] for key in keys]
    print_table(header, rows, text_columns=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("requests", type=Path, nargs="?", default=ROOT / "examples/requests.json")
    parser.add_argument("--ours", default=str(ROOT / "build/bin/ascend-model"), metavar="PROGRAM")
    parser.add_argument("--theirs", default="msopmodeling", metavar="PROGRAM")
    parser.add_argument("-s", "--soc", default="910B1")
    parser.add_argument(
        "--keys", type=int, default=0, metavar="N", help="compare the first N requests key by key"
    )
    args = parser.parse_args()
    try:
        loaded = json.loads(args.requests.read_bytes())
    except (OSError, ValueError) as error:
        raise SystemExit(f"cannot read {args.requests}: {error}") from None
    requests = loaded if isinstance(loaded, list) else [loaded]

    ours = run([args.ours], args.requests, args.soc)
    theirs = run([args.theirs], args.requests, args.soc)
    print_latencies(requests, theirs, ours)
    if args.keys > 0:
        print()
        print_keys(requests[: args.keys], theirs, ours)


if __name__ == "__main__":
    main()
