"""Prints the times of collectives on a topology, with noise: measure.py TOPOLOGY"""

import itertools
import random
import sys

from model import answer, request

cases = list(itertools.product(["all_reduce", "all_gather"], [2, 4, 8], range(10, 28, 3)))
requests = [request(op, [[2 ** (power - 1)]], ranks=ranks) for op, ranks, power in cases]
noise = random.Random(0)
print("op_name,nccl_dtype,num_gpus,message_size,latency")
for (op, ranks, power), result in zip(
    cases, answer(requests, "--topology", sys.argv[1]), strict=True
):
    print(
        f"{op},half,{ranks},{2**power},{result['latency'] * noise.uniform(0.99, 1.01) / 1000:.6f}"
    )
