"""Estimates a model on three chips, and shows what changes from the first to the last.

python examples/python/compare_chips.py [MODEL.mlir]
"""

import sys
from pathlib import Path

import ascend_mlir

model = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).resolve().parents[1] / "mlp.mlir"
reports = [ascend_mlir.estimate(model, soc=soc) for soc in ("910B4", "910B1", "950PR")]
for report in reports:
    print(report, end="\n\n")
print(reports[0].compare(reports[-1]))
