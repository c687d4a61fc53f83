"""Runs the formatters and linters. `./dev lint` installs them and calls this."""

import argparse
import hashlib
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CODE_FOLDERS = ("cmake", "examples", "include", "lib", "python", "scripts", "test", "tools")
TYPED_FOLDERS = ("python/ascend_mlir", "scripts")
SHELL_SCRIPTS = (
    "dev",
    ".ci/run",
    "scripts/toolchain.sh",
    "scripts/torch_env.sh",
    "scripts/pto_env.sh",
    "scripts/triton_env.sh",
)
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "ascend-mlir", "tidy")


def find(*suffixes: str) -> list[Path]:
    files = (path for folder in CODE_FOLDERS for path in (ROOT / folder).rglob("*"))
    return sorted(path for path in files if path.suffix in suffixes)


def run(*command: str | Path) -> bool:
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    if result.returncode:
        print(result.stdout + result.stderr, end="", flush=True)
    return result.returncode == 0


@cache
def direct_includes(path: Path) -> list[Path]:
    """The project's own headers that a file names. Generated ones stand for all TableGen."""
    found: list[Path] = []
    for name in re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE):
        folders = (path.parent, ROOT / "include", ROOT / "lib")
        found += [folder / name for folder in folders if (folder / name).is_file()]
        if name.endswith(".inc"):
            found += find(".td")
    return found


def fingerprint(source: Path) -> str:
    """Changes with the file, with any header of ours that it reads, and with the checks."""
    files = [source, ROOT / ".clang-tidy", ROOT / "test" / ".clang-tidy"]
    for path in files:
        files += [header for header in direct_includes(path) if header not in files]
    return hashlib.sha256(b"\0".join(path.read_bytes() for path in files)).hexdigest()


def tidy(source: Path, llvm: Path, build: Path, again: bool) -> bool:
    stamp = PASSED / fingerprint(source)
    if again or not stamp.exists():
        if not run(llvm / "bin" / "clang-tidy", "--quiet", "-p", build, source):
            return False
        stamp.touch()
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--llvm", type=Path, required=True)
    parser.add_argument("--all", action="store_true", help="also tidy files that passed unchanged")
    args = parser.parse_args()
    PASSED.mkdir(parents=True, exist_ok=True)

    clang_format = args.llvm / "bin" / "clang-format"
    results = {
        "clang-format": run(clang_format, "--dry-run", "-Werror", *find(".h", ".c", ".cpp")),
        "ruff": run("ruff", "check", "--no-cache", *find(".py")),
        "ruff format": run("ruff", "format", "--no-cache", "--diff", *find(".py")),
        "mypy": run("mypy", "--strict", "--cache-dir", args.build / "mypy", *TYPED_FOLDERS),
        "shellcheck": run("shellcheck", *SHELL_SCRIPTS),
    }
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        tidied = pool.map(lambda path: tidy(path, args.llvm, args.build, args.all), find(".cpp"))
        results["clang-tidy"] = all(list(tidied))
    for name, passed in results.items():
        print(f"{name}: {'ok' if passed else 'FAILED'}")
    return 0 if all(results.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
