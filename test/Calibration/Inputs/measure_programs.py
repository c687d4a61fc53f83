"""Prints what host programs would, on a board that is the chip file in the first argument."""

import ast
import json
import re
import subprocess
import sys


def call(*command, text):
    return subprocess.check_output(command, input=text, text=True)


for size in range(1024, 25 * 1024, 1024):
    model = f"""func.func @twice(%x: tensor<{size}xf16>) -> tensor<{size}xf16> {{
      %y = arith.addf %x, %x : tensor<{size}xf16>
      return %y : tensor<{size}xf16>
    }}"""
    code = call("ascend-translate", "--to-pto", "--host", "--soc=910B2", text=model)
    literals = re.search(r'program.measurement = (".*?");\n', code, re.DOTALL)[1]
    start = ast.literal_eval(f"({literals})")
    options = f"--estimate-latency=soc={sys.argv[1]} l2=warm report=-"
    program = json.loads(start + "1}")["program"].replace("910B2", sys.argv[1])
    report = json.loads(call("ascend-opt", options, "-o", "/dev/null", text=program))
    print(start + str(report["functions"][0]["pipeline_us"]) + "}")
