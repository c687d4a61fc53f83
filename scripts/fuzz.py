"""Seeds the fuzzer from the tests' inputs, and runs each of its targets for a while."""

import argparse
import hashlib
import io
import json
import re
import runpy
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
LONGEST_SEED = 8000
# No dump of the vendor's compiler is that short.
LONGEST_DUMP = 20000
Seeds = Iterator[bytes]


def read(*patterns: str) -> Seeds:
    for pattern in patterns:
        yield from (path.read_bytes() for path in sorted(ROOT.glob(pattern)))


def modules(_: Path) -> Seeds:
    for text in read("examples/*.mlir", "test/**/*.mlir"):
        for part in re.split(rb"^// ?---.*$", text, flags=re.MULTILINE):
            yield re.sub(rb"^\s*//.*\n", b"", part, flags=re.MULTILINE)


def requests(_: Path) -> Seeds:
    folder = ROOT / "test" / "Requests" / "Inputs"
    sys.path.append(str(folder))
    own = [case.request for case in runpy.run_path(str(folder / "cases.py"))["CASES"]]
    for text in read("examples/requests.json", "test/Requests/Inputs/*.json"):
        own += json.loads(text)
    collective = {"op_name": "AllReduce", "input_shapes": [[64, 64]], "input_precision": "BF16"}
    own.append(collective | {"extra_param": {"rank_size": 8}})
    yield from (json.dumps(request, indent=0).encode() for request in own)


def profiles(_: Path) -> Seeds:
    for text in read("test/Requests/Inputs/*.csv"):
        header, *rows = text.splitlines(keepends=True)
        yield from (header + row for row in rows)
        yield (header + rows[0]).decode(errors="replace").encode("utf-16")


def models(_: Path) -> Seeds:
    own = runpy.run_path(str(ROOT / "test" / "Llm" / "Inputs" / "configs.py"))
    for config in (*own["TINY"].values(), *(each for each, _ in own["PUBLISHED"].values())):
        yield json.dumps(config, indent=0).encode()


def chips(programs: Path) -> Seeds:
    yield from read("chips/9[15]0[BP]*.json", "chips/a?.json", "test/Target/Inputs/*.json")
    for soc in ("910B1", "950PR"):
        shown = subprocess.check_output([programs / "ascend-model", "chip", "-s", soc])
        for key, value in json.loads(shown).items():
            for name in reversed(key.split(".")):
                value = {name: value}
            yield json.dumps({"format": 1, "name": "own", "inherits": soc} | value).encode()


def options(_: Path) -> Seeds:
    for tiling in ("best", "vendor", "tm:16,tn:32/64,tk1:32,tk0:16", "splitk:2,cores:3,depth:1"):
        yield f"arg0:48x96\narg1\nf16\n{tiling}\nwarm\n".encode()
        yield f"arg0:48x96,arg1:96x80\narg0-arg1\n\n{tiling},keep:0,span:1\ncold\n2x4".encode()


def arrays(_: Path) -> Seeds:
    for dtype in ("<f2", ">f4", "<f8", "|b1", "|i1", ">u8"):
        for array in (np.ones((2, 3), dtype), np.ones((2, 3), dtype, "F"), np.ones((), dtype)):
            np.save(file := io.BytesIO(), array)
            yield file.getvalue()


def reports(programs: Path) -> Seeds:
    def estimate(name: str, soc: str) -> bytes:
        option = f"--estimate-latency=report=- advice=false soc={soc}"
        path = ROOT / "examples" / name
        return subprocess.check_output([programs / "ascend-opt", option, path, "-o", "/dev/null"])

    for name in ("mlp.mlir", "add_double.mlir"):
        yield estimate(name, "910B1") + b"\n---\n" + estimate(name, "950PR")


TARGETS: dict[str, Callable[[Path], Seeds]] = {
    "requests": requests,
    "profile": profiles,
    "llm": models,
    "hivm": lambda _: read("examples/triton/*.hivm.mlir", "test/Translate/HIVM/Inputs/*.mlir"),
    "chip": chips,
    "topology": lambda _: read("topologies/*.json"),
    "options": options,
    "npy": arrays,
    "report": reports,
    "syntax": modules,
    "passes": modules,
}


def fuzz(target: str, build: Path, seconds: int, timeout: int) -> bool:
    """Goes on after a fault, and keeps each one's input."""
    corpus, faults = (build / "fuzz" / target / name for name in ("corpus", "faults"))
    for folder in (corpus, faults):
        folder.mkdir(parents=True, exist_ok=True)
    longest = LONGEST_DUMP if target == "hivm" else LONGEST_SEED
    for seed in TARGETS[target](build / "bin"):
        if len(seed) <= longest:
            (corpus / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
    flags = {"max_total_time": seconds, "max_len": longest, "artifact_prefix": f"{faults}/"}
    flags |= {"timeout": timeout, "rss_limit_mb": 4096}
    flags |= {"fork": 1, "ignore_crashes": 1, "keep_seed": 1}
    command = [f"{build}/bin/ascend-fuzz", f"--target={target}"]
    done = subprocess.run(
        [*command, *(f"-{name}={value}" for name, value in flags.items()), corpus],
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    (corpus.parent / "log").write_text(done.stderr)
    runs = re.findall(r"^#(\d+): cov: (\d+)", done.stderr, flags=re.MULTILINE)
    found = [path for path in sorted(faults.iterdir()) if not path.name.startswith("slow-")]
    if not runs:
        print(f"{target}: the fuzzer did not run; see {corpus.parent / 'log'}")
        return False
    print(f"{target}: {runs[-1][0]} inputs, {runs[-1][1]} edges, {len(found)} faults", flush=True)
    for path in found:
        print(" ", *command, path)
    return not found


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--seconds", type=int, default=60, help="for each target")
    parser.add_argument("--timeout", type=int, default=60, help="seconds for one input")
    parser.add_argument("--jobs", type=int, default=2, help="targets at a time")
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    args = parser.parse_args()
    if unknown := set(args.targets) - TARGETS.keys():
        parser.error(f"there is no target {min(unknown)}; choose from {', '.join(TARGETS)}")
    with ThreadPoolExecutor(args.jobs) as pool:
        run = partial(fuzz, build=args.build, seconds=args.seconds, timeout=args.timeout)
        passed = pool.map(run, args.targets or TARGETS)
        return 0 if all(list(passed)) else 1


if __name__ == "__main__":
    sys.exit(main())
