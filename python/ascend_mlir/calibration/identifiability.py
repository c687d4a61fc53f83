"""Says which fitted parameters the measurements do not pin down."""

import itertools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

# The share of its range within which a parameter counts as at an end.
NEAR_BOUND = 0.02
# Two parameters whose effects are this closely aligned can stand in for each other.
ALIGNED = 0.98
# Below this, moving a parameter over its whole range costs less than one row's noise does.
LEAST_EFFECT = 1.0


def find_doubts(
    names: Sequence[str], positions: NDArray[np.float64], slopes: NDArray[np.float64]
) -> list[str]:
    """`positions` are within the ranges, from 0 to 1. `slopes` has a column for each."""
    effects = np.linalg.norm(slopes, axis=0)
    doubts = []
    for name, position, effect in zip(names, positions, effects, strict=True):
        if min(position, 1 - position) < NEAR_BOUND:
            doubts.append(f"{name} ends at its {'lower' if position < 0.5 else 'upper'} bound")
        elif effect < LEAST_EFFECT:
            doubts.append(f"{name} hardly changes any row")
    for a, b in itertools.combinations(np.flatnonzero(effects >= LEAST_EFFECT), 2):
        if abs(slopes[:, a] @ slopes[:, b]) > ALIGNED * effects[a] * effects[b]:
            doubts.append(f"the rows cannot tell {names[a]} from {names[b]}")
    return doubts
