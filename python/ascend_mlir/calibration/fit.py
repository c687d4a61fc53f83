"""Finds the parameters at which the simulator is closest to the measurements."""

import importlib.util
import json
import math
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .chip_files import with_parameters
from .identifiability import find_doubts
from .measurements import PIPES, Measurement
from .model import CalibrationError, Json, Model
from .parameters import PARAMETERS, Parameter

Vector = NDArray[np.float64]

# Errors up to about this count by their square, and larger ones by their size: repeats of a
# kernel differ by as much, and some of the vendor's kernels are slow for reasons of their own.
NOISE = 0.06
# Keeps a parameter that the rows say little about where it was.
INERTIA = 0.25
# A step in the 0..1 range of a parameter that stands out from the simulator's jumps.
STEP = 0.04
PIPE_WEIGHT = 0.25
# Fixpipe is left out: with the unit flag, the profiler counts its waiting as work.
FITTED_PIPES = [pipe for pipe in PIPES if pipe != "FIXPIPE"]


@dataclass(frozen=True)
class Unknown:
    """One parameter, shared by some chips."""

    owner: str
    key: str
    socs: frozenset[str]
    start: float

    @property
    def parameter(self) -> Parameter:
        return PARAMETERS[self.key]

    @property
    def name(self) -> str:
        return f"{self.key} of {self.owner}" if self.owner else self.key

    def may_change(self, row: Measurement) -> bool:
        kind = self.parameter.kind
        return row.soc in self.socs and (not kind or kind in row.vendor_kinds)


Values = dict[Unknown, float]


def require_scipy() -> None:
    if importlib.util.find_spec("scipy") is None:
        raise CalibrationError("the fit needs SciPy; run pip install 'ascend-mlir[calibration]'")


def predict(model: Model, rows: Sequence[Measurement], values: Values) -> list[Json]:
    with tempfile.TemporaryDirectory() as folder:
        paths: dict[str, Path] = {}
        for soc in sorted({row.soc for row in rows}):
            own = {unknown.key: value for unknown, value in values.items() if soc in unknown.socs}
            base = str(Path(soc).resolve()) if Path(soc).is_file() else soc
            paths[soc] = Path(folder, f"{len(paths)}.json")
            paths[soc].write_text(
                json.dumps(with_parameters({"format": 1, "inherits": base}, own, ""))
            )
        return model.answer([row.to_request(str(paths[row.soc])) for row in rows])


def _soften(error: float) -> float:
    """A number whose square is the error's soft absolute value."""
    return math.copysign(math.sqrt(2 * (math.hypot(1, error / NOISE) - 1)), error)


def _errors(row: Measurement, result: Json) -> list[float]:
    """Of the latency and of each pipe, as logarithms. A pipe counts by its share of the time."""
    if "latency" not in result:
        return [_soften(1)] + [0] * len(FITTED_PIPES)
    errors = [_soften(math.log(result["latency"] / row.measured_us))]
    for pipe in FITTED_PIPES:
        measured = row.pipes_us.get(pipe)
        difference = 0 if measured is None else result["component_latency"][pipe] - measured
        errors.append(PIPE_WEIGHT * _soften(math.asinh(difference / row.measured_us)))
    return errors


class Fit:
    def __init__(
        self,
        model: Model,
        rows: Sequence[Measurement],
        unknowns: Sequence[Unknown],
        fixed: Values,
        log: Callable[[str], None],
    ) -> None:
        self.model, self.rows, self.fixed, self.log = model, rows, fixed, log
        self.values: Values = {unknown: unknown.start for unknown in unknowns}
        self.smooth = [unknown for unknown in unknowns if not unknown.parameter.is_size]
        # A large family counts for more than a small one, but not in proportion.
        sizes = Counter(row.family for row in rows)
        weights = np.array([sizes[row.family] ** -0.25 for row in rows])
        self.weights = weights / weights.mean()
        # The rows that each unknown may change. Those that it turns out not to are dropped.
        self.affected = {
            unknown: np.flatnonzero([unknown.may_change(row) for row in rows])
            for unknown in unknowns
        }
        self.doubts: list[str] = []

    def _evaluate(self, values: Values, indices: NDArray[np.intp]) -> Vector:
        rows = [self.rows[index] for index in indices]
        results = predict(self.model, rows, self.fixed | values)
        errors = np.array([_errors(*pair) for pair in zip(rows, results, strict=True)])
        weighted: Vector = (
            errors.reshape(len(rows), 1 + len(FITTED_PIPES)) * self.weights[indices, None]
        )
        return weighted

    def _fit_sizes(self) -> None:
        for unknown in [unknown for unknown in self.values if unknown.parameter.is_size]:
            indices, sizes = self.affected[unknown], unknown.parameter.sizes()
            tried = {
                size: self._evaluate(self.values | {unknown: size}, indices)
                for size in (sizes[0], sizes[-1])
            }
            indices = indices[np.any(tried[sizes[0]] != tried[sizes[-1]], axis=1)]
            self.affected[unknown] = indices
            if len(indices):
                costs = {
                    size: np.sum(self._evaluate(self.values | {unknown: size}, indices) ** 2)
                    for size in sizes
                }
                self.values[unknown] = min(reversed(sizes), key=costs.__getitem__)

    def _at(self, position: Vector) -> Values:
        return self.values | {
            unknown: unknown.parameter.from_unit(x)
            for unknown, x in zip(self.smooth, position, strict=True)
        }

    def _fit_smooth(self, rounds: int) -> None:
        from scipy.optimize import least_squares  # type: ignore[import-untyped]

        anchor = np.array([unknown.parameter.to_unit(unknown.start) for unknown in self.smooth])
        latest: Vector = np.empty(0)

        def residuals(position: Vector) -> Vector:
            nonlocal latest
            latest = self._evaluate(self._at(position), np.arange(len(self.rows)))
            self.log(f"mean loss {np.sum(latest**2) / len(self.rows):.3f}")
            return np.concatenate(
                [latest.ravel(), math.sqrt(INERTIA) * (position - anchor) / NOISE**0.5]
            )

        def jacobian(position: Vector) -> Vector:
            slopes = np.zeros((*latest.shape, len(position)))
            for column, unknown in enumerate(self.smooth):
                step = STEP if position[column] + STEP <= 1 else -STEP
                moved, indices = position.copy(), self.affected[unknown]
                moved[column] += step
                change = self._evaluate(self._at(moved), indices) - latest[indices]
                slopes[indices, :, column] = change / step
                # A parameter at an end of its range may start to matter once it has moved.
                if STEP < position[column] < 1 - STEP and np.any(change):
                    self.affected[unknown] = indices[np.any(change, axis=1)]
            inertia = np.eye(len(position)) * math.sqrt(INERTIA) / NOISE**0.5
            return np.vstack([slopes.reshape(-1, len(position)), inertia])

        start = np.clip(
            [unknown.parameter.to_unit(self.values[unknown]) for unknown in self.smooth], 0.01, 0.99
        )
        best = least_squares(
            residuals, start, jacobian, bounds=(0, 1), x_scale=0.1, ftol=2e-3, max_nfev=rounds + 1
        )
        self.values = self._at(best.x)
        names = [unknown.name for unknown in self.smooth]
        self.doubts = find_doubts(names, best.x, best.jac[: -len(names)])

    def run(self, rounds: int) -> Values:
        """The values, to three digits."""
        self._fit_sizes()
        if self.smooth:
            self._fit_smooth(rounds)
        self._fit_sizes()
        self.doubts += [
            f"{unknown.name} ends at a bound"
            for unknown, value in self.values.items()
            if unknown.parameter.is_size
            and len(self.affected[unknown])
            and value in (unknown.parameter.low, unknown.parameter.high)
        ]
        return {
            unknown: value if unknown.parameter.is_size else float(f"{value:.3g}")
            for unknown, value in self.values.items()
        }
