"""Ranks block sizes of a Triton softmax, shows its slowest lines, and checks it on the CPU."""

import linecache
import re
from collections import Counter

import ascend_mlir.triton
import numpy as np
import triton
import triton.language as tl
from ascend_mlir.triton import TensorSpec

WIDTH = 1024


@triton.jit
def softmax(x, out, height, ROWS: tl.constexpr, WIDTH: tl.constexpr):
    for first in range(tl.program_id(0) * ROWS, height, tl.num_programs(0) * ROWS):
        at = (first + tl.arange(0, ROWS))[:, None] * WIDTH + tl.arange(0, WIDTH)[None, :]
        logits = tl.load(x + at)
        powers = tl.exp(logits - tl.max(logits, 1)[:, None])
        tl.store(out + at, powers / tl.sum(powers, 1)[:, None])


matrix = TensorSpec((4096, WIDTH), "float32")
trials = ascend_mlir.triton.sweep(
    softmax, 40, matrix, matrix, 4096, WIDTH=WIDTH, configs={"ROWS": [1, 4, 8, 64]}, soc="910B4"
)
print(trials)

times = Counter()
for op in trials.best.report.ops:
    if place := re.fullmatch(r"(.*):(\d+):\d+", op.location):
        times[linecache.getline(place[1], int(place[2])).strip()] += op.pipeline_us
for text, time in times.most_common(3):
    print(f"{time:8.2f} us  {text}")

x = np.random.default_rng(0).standard_normal((64, WIDTH), np.float32)
tiles = ascend_mlir.triton.lower(softmax, 4, x, x, 64, WIDTH=WIDTH, **trials.best.config)
[out] = ascend_mlir.run(tiles, x.ravel())
np.testing.assert_allclose(out.reshape(x.shape), np.exp(x) / np.exp(x).sum(1)[:, None], rtol=1e-4)
print(f"{trials.best.tiling} computes the softmax")
