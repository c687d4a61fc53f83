"""Prints rows as a board would give them if it were the chip file in the first argument."""

import json
import random
import subprocess
import sys

generator = random.Random(1)
requests = [
    {
        "op_name": "Add",
        "input_shapes": [[rows, 256], [rows, 256]],
        "input_precision": ["FLOAT16", "FLOAT16"],
        "extra_param": {"tiling": "vendor"},
    }
    for rows in range(8, 400, 16)
]
output = subprocess.check_output(
    ["ascend-model", "-i", "-", "-s", sys.argv[1]], input=json.dumps(requests), text=True
)
for request, result in zip(requests, json.loads(output).values(), strict=True):
    measured = result["latency"] * generator.uniform(0.99, 1.01)
    print(json.dumps({"soc": "910B2", "request": request, "measured_us": measured}))
