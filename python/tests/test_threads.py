"""Calls from several threads."""

import json
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import pytest
from ascend_mlir import AscendError, _core, estimate, lower, request, run
from samples import ADD, LOOP, MATMUL, add_request, matmul_report


def lets_other_threads_run(call: Callable[[], object]) -> bool:
    """The interpreter is kept from switching, so only a release of the GIL lets a thread in."""
    start, has_run = threading.Lock(), []

    def witness() -> None:
        with start:
            has_run.append(True)

    thread = threading.Thread(target=witness)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        with start:
            thread.start()
        for _ in range(1000):
            call()
            if has_run:
                return True
        return False
    finally:
        sys.setswitchinterval(interval)
        thread.join()


def test_the_witness_sees_a_held_gil() -> None:
    assert not lets_other_threads_run(lambda: sum(range(1000)))


@pytest.mark.parametrize("function", ["estimate", "lower", "run", "answer", "compare"])
def test_the_gil_is_released(function: str) -> None:
    source, report = ADD.encode(), json.dumps(matmul_report().to_dict())
    calls: dict[str, Callable[[], object]] = {
        "estimate": lambda: _core.estimate(source, "add", {}),
        "lower": lambda: _core.lower(source, "add", {}),
        "run": lambda: _core.run(source, "add", {}, []),
        "answer": lambda: _core.answer(json.dumps(add_request()), {}),
        "compare": lambda: _core.compare(report, report, False),
    }
    assert lets_other_threads_run(calls[function])


def fail(name: str) -> object:
    with pytest.raises(AscendError) as caught:
        estimate(ADD.replace("addf", name))
    return caught.value.diagnostics


@pytest.mark.filterwarnings("ignore::ascend_mlir.AscendWarning")
def test_threads_get_the_results_and_diagnostics_of_their_own_calls() -> None:
    shared = estimate(MATMUL)
    calls: list[Callable[[], object]] = [
        lambda: estimate(MATMUL),
        lambda: estimate(MATMUL, soc="950PR"),
        lambda: estimate(LOOP).diagnostics,
        lambda: lower(MATMUL),
        lambda: run(ADD, compare=True)[0].tolist(),
        lambda: request(add_request()),
        lambda: fail("one"),
        lambda: fail("other"),
        lambda: (shared._repr_html_(), shared.annotated_ir, shared.ops),
    ]
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda call: call(), calls * 3))
    assert results == [call() for call in calls] * 3
