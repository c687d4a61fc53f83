"""Operator requests."""

from pathlib import Path
from typing import Any

import numpy as np
import pytest
from ascend_mlir import AscendError, AscendWarning, request, request_many
from samples import add_request


def test_one_request(tmp_path: Path) -> None:
    result = request(add_request(), soc="910B4", profile_dir=tmp_path)
    assert (result["op_name"], result["soc"]) == ("Add", "910B4")
    assert 0 < request({**add_request(), "backend_type": "theo"})["latency"] < result["latency"]
    assert list(tmp_path.rglob("trace.json"))


def test_numpy_values_and_tuples() -> None:
    shapes = (np.array([64, 256]), (np.int32(64), 256))
    assert request({**add_request(), "input_shapes": shapes}) == request(add_request())


def test_an_error_is_raised_and_a_warning_issued() -> None:
    with pytest.raises(AscendError, match="did you mean 'Add'") as caught:
        request({**add_request(), "op_name": "Addd"})
    assert caught.value.diagnostics[-1].severity == "error"
    with pytest.warns(AscendWarning, match="no such key"):
        request({**add_request(), "extra_param": {"colour": 1}})


def test_a_batch_keeps_its_order_and_goes_on_after_an_error() -> None:
    requests = [add_request(rows) for rows in range(12)]
    results = request_many(iter(requests), jobs=3)
    assert ["error" in result for result in results] == [True] + [False] * 11
    assert results[11] == request(requests[11])
    assert request_many([]) == []
    with pytest.raises(AscendError, match="910Z"):
        request_many(requests, soc="910Z")


@pytest.mark.parametrize("value", [None, "Add", [add_request()], {"op_name": object()}])
def test_wrong_types(value: Any) -> None:
    with pytest.raises(TypeError, match="a request"):
        request(value)


def test_a_batch_is_not_one_request() -> None:
    with pytest.raises(TypeError, match="a list of mappings"):
        request_many(add_request())  # type: ignore[arg-type]


def test_values_that_json_cannot_hold() -> None:
    circle: list[Any] = []
    circle.append(circle)
    nests: list[Any] = [[]]
    for _ in range(50_000):
        nests.append([nests[-1]])
    for value in (float("nan"), 10**400, circle, nests[100], nests[-1], "\ud800\0"):
        with pytest.raises(AscendError):
            request({**add_request(), "input_shapes": value})
