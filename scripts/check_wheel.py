"""Installs the package into a fresh environment outside the checkout, and uses it from there."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import venv
from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TOOLS = (
    "ascend-opt",
    "ascend-run",
    "ascend-translate",
    "ascend-model",
    "ascend-llm",
    "ascend-compare",
    "ascend-lsp-server",
)
INPUTS = ("mlp.mlir", "add_reference.mlir", "requests.json", "qwen3-8b.json")
# Each of these could lend the installed package a part that it lacks.
LEAKS = ("PYTHONPATH", "PYTHONHOME", "LD_LIBRARY_PATH", "LD_PRELOAD", "VIRTUAL_ENV")
TOOLCHAIN_LIBRARY = re.compile(r"lib(mlir|llvm|ascend)", re.IGNORECASE)

# The comparison compiles a reference, so that the maps include whatever the JIT loads.
JOB = """
import json, pathlib
import ascend_mlir

report = ascend_mlir.estimate("mlp.mlir", soc="910B4", profile_dir="profile")
report.save("python.json")
ascend_mlir.run("add_reference.mlir", compare=True)
maps = pathlib.Path("/proc/self/maps").read_text().splitlines()
print(json.dumps({
    "package": str(pathlib.Path(ascend_mlir.__file__).parent),
    "version": ascend_mlir.__version__,
    "table": str(report),
    "mapped": sorted({line[line.index("/"):] for line in maps if "/" in line}),
}))
"""


class CheckError(Exception):
    pass


def expect(condition: object, complaint: str) -> None:
    if not condition:
        raise CheckError(complaint)


class Sandbox:
    """A virtual environment, and a folder to work in."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.venv = folder, folder / "venv"
        venv.create(self.venv, with_pip=True)
        self.environment = {name: os.environ[name] for name in os.environ.keys() - set(LEAKS)}

    def run(self, *command: str | Path) -> str:
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
        expect(
            done.returncode == 0,
            f"{Path(command[0]).name} exited with {done.returncode}:\n{done.stdout}{done.stderr}",
        )
        return done.stdout

    def run_installed(self, name: str, *arguments: str) -> str:
        program = self.venv / "bin" / name
        expect(program.is_file(), f"the package did not install {name}")
        return self.run(program, *arguments)

    def check_libraries(self, user: str, paths: Iterable[str]) -> None:
        for path in map(Path, paths):
            is_inside = path.resolve().is_relative_to(self.venv)
            expect(
                is_inside or not TOOLCHAIN_LIBRARY.match(path.name),
                f"{user} loads {path}, which is outside the environment",
            )


def check_python(sandbox: Sandbox) -> Path:
    """Gives the folder of the installed package."""
    result = json.loads(sandbox.run_installed("python", "-c", JOB))
    package = Path(result["package"])
    expect(package.is_relative_to(sandbox.venv), f"Python imported {package}")
    for name in ("py.typed", "_core.pyi"):
        expect((package / name).is_file(), f"the package lacks {name}")
    expect((sandbox.folder / "profile" / "report.html").is_file(), "no report.html was written")
    sandbox.check_libraries("Python", result["mapped"])
    print(f"ascend_mlir {result['version']}\n{result['table']}")
    return package


def check_tools(sandbox: Sandbox) -> None:
    annotated = sandbox.run_installed(
        "ascend-opt", "mlp.mlir", "--estimate-latency=soc=910B4 report=tool.json"
    )
    expect("ascend.latency" in annotated, "ascend-opt wrote no annotation")
    python, tool = (
        json.loads((sandbox.folder / name).read_bytes())["functions"][0]["pipeline_us"]
        for name in ("python.json", "tool.json")
    )
    expect(python == tool, f"Python estimates {python} us, but ascend-opt {tool} us")
    verdict = sandbox.run_installed("ascend-run", "add_reference.mlir", "--compare")
    expect(verdict.split()[-1:] == ["match"], f"ascend-run printed no match:\n{verdict}")
    results = json.loads(sandbox.run_installed("ascend-model", "-i", "requests.json"))
    expect(results["OP_0"]["latency"] > 0, "ascend-model gave no latency")
    table = sandbox.run_installed("ascend-llm", "qwen3-8b.json", "--context", "16")
    expect("it fits" in table, f"ascend-llm did not say that the model fits:\n{table}")
    sandbox.run_installed("ascend-compare", "python.json", "tool.json")
    sandbox.run_installed("ascend-lsp-server", "--help")
    sandbox.run_installed("ascend-onnx", "--help")


def check_links(sandbox: Sandbox, package: Path) -> None:
    for binary in [*(package / "bin" / name for name in TOOLS), *package.glob("_core*.so")]:
        listing = sandbox.run("ldd", binary)
        expect("not found" not in listing, f"{binary.name} lacks a library:\n{listing}")
        sandbox.check_libraries(binary.name, re.findall(r"(/.*) \(0x", listing))


def check(target: str, folder: Path) -> None:
    expect(not folder.is_relative_to(ROOT), f"{folder} is inside the checkout; set TMPDIR")
    sandbox = Sandbox(folder)
    print(f"installing {target}", flush=True)
    sandbox.run_installed("pip", "install", "--disable-pip-version-check", target)
    for name in INPUTS:
        shutil.copy(ROOT / "examples" / name, folder)
    package = check_python(sandbox)
    check_tools(sandbox)
    check_links(sandbox, package)
    print("ok: Python and the tools work, and load MLIR and LLVM only from the environment")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", metavar="TARGET", help="a wheel, or a git+file:// URL")
    target = parser.parse_args().target
    try:
        with tempfile.TemporaryDirectory(prefix="ascend-wheel-") as folder:
            check(target if "://" in target else os.path.abspath(target), Path(folder).resolve())
    except CheckError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
