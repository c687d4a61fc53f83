"""`size_llm`, which runs ascend-llm."""

import json
import pickle
from pathlib import Path
from typing import Any

import pytest
from ascend_mlir import AscendError, AscendWarning, size_llm

TINY = {
    "model_type": "llama",
    "num_hidden_layers": 2,
    "hidden_size": 64,
    "intermediate_size": 128,
    "num_attention_heads": 4,
    "vocab_size": 100,
    "max_position_embeddings": 64,
}


def test_the_figures_are_those_of_the_json() -> None:
    result = size_llm(TINY, soc="910B4", batch=3, context=20, tp=2, kv_dtype="auto")
    [sizing], data = result, result.to_dict()
    assert (sizing.soc, sizing.batch, sizing.tp, sizing.context) == ("910B4", 3, 2, 20)
    assert (sizing.prompt, sizing.prefill, sizing.error) == (None, None, None)
    assert sizing.decode and vars(sizing.decode.vendor) == data["decode"]["vendor"]
    assert vars(sizing.decode.best) == data["decode"]["best"]
    assert vars(sizing.memory) == data["memory"]
    assert "on 2 x 910B4" in str(result)
    assert list(pickle.loads(pickle.dumps(result))) == [sizing]


def test_a_mapping_a_file_and_a_folder_agree(tmp_path: Path) -> None:
    (tmp_path / "config.json").write_text(json.dumps(TINY))
    [wanted] = size_llm(TINY, prompt=4)
    for config in (tmp_path, str(tmp_path / "config.json")):
        assert size_llm(config, prompt=4)[0] == wanted


def test_lists_give_each_combination_and_keep_errors_apart(tmp_path: Path) -> None:
    result = size_llm(TINY, tp=[1, 3], batch=range(1, 3), context=0, profile_dir=tmp_path)
    assert [(each.tp, each.batch) for each in result] == [(1, 1), (1, 2), (3, 1), (3, 2)]
    assert result[3].memory is None and "num_attention_heads" in str(result[3].error)
    first, *_, last = result.rows()
    assert result[0].decode and first["decode.best.total_us"] == result[0].decode.best.total_us
    assert first["memory.fits"] is True and "memory.fits" not in last
    assert (tmp_path / "sizing.csv").is_file()


def test_warnings_are_passed_on() -> None:
    with pytest.warns(AscendWarning, match="65 tokens are more than the 64"):
        size_llm(TINY, context=64)


@pytest.mark.parametrize(
    ("config", "options", "kind", "message"),
    [
        (TINY | {"model_type": "gpt2"}, {}, AscendError, "^config.json: model_type: it is 'gpt2'"),
        (TINY, {"tp": 3}, AscendError, "does not split num_attention_heads"),
        (TINY, {"tp": []}, AscendError, "--tp has ''"),
        (TINY, {"capacity": "much"}, AscendError, "capacity"),
        (TINY, {"tp": [1.5]}, TypeError, "tp must be an integer"),
        (TINY, {"tensor_parallel": 2}, TypeError, "unknown option 'tensor_parallel'"),
        (TINY | {"hidden_size": {1}}, {}, TypeError, "a configuration holds JSON values"),
        ("--missing.json", {}, AscendError, "missing.json.*No such file"),
        (7, {}, TypeError, "config must be a path or a mapping"),
    ],
)
def test_bad_input(config: Any, options: Any, kind: type[Exception], message: str) -> None:
    with pytest.raises(kind, match=message):
        size_llm(config, **options)
