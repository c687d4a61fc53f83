"""Configures lit. CMake passes the folders as parameters."""

import os
import shutil
from pathlib import Path

import lit.formats

here = Path(__file__).parent
params = lit_config.params

config.name = "ascend-mlir"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Bridges", "Inputs", "fuzz", "unit"]
config.test_source_root = str(here)
config.test_exec_root = params["scratch"]
config.environment["PATH"] = os.pathsep.join([params["bin"], params["llvm"], os.environ["PATH"]])
for name in ("ASCEND_PROPERTY_CASES", "ASCEND_PROPERTY_SEED", "ASAN_OPTIONS", "TSAN_OPTIONS"):
    if name in os.environ:
        config.environment[name] = os.environ[name]
if params.get("sanitize", "OFF") != "OFF":
    config.available_features.add("sanitizers")
if shutil.which("chromium"):
    config.available_features.add("chromium")
config.substitutions += [
    # A script that calls ascend-model in the way of those in Requests.
    ("%script", f"env PYTHONPATH={here / 'Requests' / 'Inputs'} python3 -B"),
    ("%inputs", str(here / "Inputs")),
    ("%examples", str(here.parent / "examples")),
    ("%root", str(here.parent)),
    ("%build", str(Path(params["bin"]).parent)),
    ("%llvm", params["llvm"]),
    ("%python", "python3"),
    ("%expect", f"python3 {here / 'Inputs' / 'expect.py'}"),
]
