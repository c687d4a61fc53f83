"""Runs the programs for the tests of this folder, and rejects crashes, hangs and NaNs."""

import json
import os
import re
import resource
import signal
import subprocess
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "Requests" / "Inputs"))
import model  # noqa: E402

# Only against hangs, and generous enough for a build with sanitizers.
TIMEOUT_SECONDS = 300
LOWERING_PASSES = [
    "--ascend-import",
    "--ascend-assign-layouts",
    "--ascend-fuse",
    "--ascend-tile",
    "--ascend-lower",
]
TILE_PASSES = ["--ascend-multi-buffer", "--ascend-plan-memory", "--ascend-insert-sync"]
CHECKER = "--ascend-verify-schedule"


def write(name, content):
    text = content if isinstance(content, str) else json.dumps(content)
    Path(name).write_text(text, encoding="utf-8")
    return name


def get_cpu_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def run(*command, stdout=subprocess.PIPE, file_bytes=None):
    """Also prints the CPU time, which `lit -a` shows. No file may grow beyond `file_bytes`."""

    def limit_files():
        # Without the signal a write just fails, as on a full disk.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGXFSZ])
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_bytes, file_bytes))

    start = get_cpu_seconds()
    done = subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        stdout=stdout,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        timeout=TIMEOUT_SECONDS,
        check=False,
        preexec_fn=limit_files if file_bytes else None,
    )
    print(f"{get_cpu_seconds() - start:5.1f} s  {' '.join(command)}", flush=True)
    crashed = re.search(
        "Stack dump|LLVM ERROR: (?!IO failure)|Sanitizer|runtime error", done.stderr
    )
    assert done.returncode in (0, 1) and not crashed, f"it crashed: {done.stderr[:1000]}"
    # MLIR prints an f64 that is not finite in hexadecimal.
    assert not re.search(r"\b(nan|inf)\b|0x[7F]FF\w{13} : f64", done.stdout or ""), done.stdout
    return done


def succeeds(*command):
    done = run(*command)
    assert done.returncode == 0, done.stderr[:1000]
    return done.stdout


def refuses(reason, *command, **options):
    done = run(*command, **options)
    assert done.returncode == 1 and re.search(reason, done.stderr), done.stderr[:1000]


def reject_constant(name):
    raise AssertionError(f"the JSON has a {name}")


def parse(text):
    return json.loads(text, parse_constant=reject_constant)


def estimate(path, options=""):
    """The functions of the report, by name."""
    succeeds("ascend-opt", path, f"--estimate-latency=report=report.json {options}".strip())
    functions = parse(Path("report.json").read_text(encoding="utf-8"))["functions"]
    for function in functions:
        assert 0 <= function["roofline_us"] <= function["pipeline_us"], function
    return {function["name"]: function for function in functions}


def get_us(function):
    assert not function["partial"], function["unmodelled"]
    return function["pipeline_us"]


def check_unmodelled(reason, function):
    reasons = [entry["reason"] for entry in function["unmodelled"]]
    assert function["partial"] and any(re.search(reason, text) for text in reasons), reasons


def run_tests(names):
    """Runs the tests in the folder that the command line names."""
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    os.chdir(sys.argv[1])
    model.run_tests(names)
