"""Calls ascend-llm for the scripts beside it, whose argument is a scratch folder."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

SCRATCH = Path(sys.argv[1])
shutil.rmtree(SCRATCH, ignore_errors=True)
SCRATCH.mkdir(parents=True)


def call(config, options, *more, status=0):
    (SCRATCH / "config.json").write_text(json.dumps(config))
    command = ["ascend-llm", SCRATCH, *options.split(), *more]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == status, (command, done.returncode, done.stderr)
    return done


def size(config, options):
    return json.loads(call(config, options, "-o", "-").stdout)
