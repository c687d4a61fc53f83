"""Makes the caches and the experts of `transformers` traceable. It does not import that package."""

from __future__ import annotations

import copy
import sys
from collections.abc import Iterator
from typing import Any

import torch
from torch.utils import _pytree as pytree

Arguments = tuple[tuple[Any, ...], dict[str, Any]]


def gather_experts(module: torch.nn.Module) -> None:
    """Of the ways to compute experts, only this one has static sizes and ops that torch-mlir knows.

    The compiler makes grouped matmuls of it.
    """
    for part in module.modules():
        config = getattr(part, "config", None)
        if hasattr(config, "_experts_implementation"):
            config._experts_implementation = "batched_mm"  # type: ignore[union-attr, unused-ignore]


def _is_part_of_cache(value: object) -> bool:
    return any(base.__module__ == "transformers.cache_utils" for base in type(value).__mro__)


def _is_cache(value: object) -> bool:
    caches = sys.modules.get("transformers.cache_utils")
    return caches is not None and isinstance(value, caches.Cache)


def _walk(value: object, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """All that a cache and its layers hold, with the attributes and indices that lead there."""
    for keys, leaf in pytree.tree_leaves_with_path(value):
        place = (*path, *(str(key).strip("[].'") for key in keys))
        if _is_part_of_cache(leaf):
            yield from _walk(dict(sorted(vars(leaf).items())), place)
        else:
            yield place, leaf


def _get_state(cache: object) -> dict[str, torch.Tensor]:
    return {
        "_".join(path): value
        for path, value in _walk(cache)
        if isinstance(value, torch.Tensor) and not path[-1].startswith("_")
    }


def _with_state(cache: object, state: dict[str, torch.Tensor]) -> object:
    """A copy of the cache that holds `state`, and allocates on the CPU."""
    # deepcopy takes what it finds in the memo as already copied.
    memo: dict[int, Any] = {}
    for path, value in _walk(cache):
        if isinstance(value, torch.Tensor):
            memo[id(value)] = state.get("_".join(path), value)
        elif isinstance(value, torch.device):
            memo[id(value)] = torch.device("cpu")
    return copy.deepcopy(cache, memo)


def open_caches(module: torch.nn.Module, arguments: Arguments) -> Arguments:
    """Lets `module` take and return the tensors of each cache, and gives such arguments."""
    leaves, structure = pytree.tree_flatten(arguments)
    given: set[int] = set()

    def close(_: torch.nn.Module, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        parts = structure.flatten_up_to((args, kwargs))
        for index, leaf in enumerate(leaves):
            if _is_cache(leaf):
                given.update(map(id, parts[index].values()))
                parts[index] = _with_state(leaf, parts[index])
        return structure.unflatten(parts)

    def list_new_tensors(cache: object) -> list[torch.Tensor]:
        # What is written in place comes after the results anyway.
        return [tensor for tensor in _get_state(cache).values() if id(tensor) not in given]

    def open_results(_: torch.nn.Module, __: object, results: object) -> object:
        return pytree.tree_leaves(pytree.tree_map_only(_is_cache, list_new_tensors, results))

    if any(map(_is_cache, leaves)):
        module.register_forward_pre_hook(close, with_kwargs=True, prepend=True)
    module.register_forward_hook(open_results)
    opened: Arguments = pytree.tree_map_only(_is_cache, _get_state, arguments)
    return opened
