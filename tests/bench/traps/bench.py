"""Two PyTorch layers, run in each of the ways that `--way` names. judge.py says which must pass."""

from __future__ import annotations

import ctypes
from typing import Any, Callable

import benchfarm
import torch

Layers = Callable[[Any], Any]
WAYS: dict[str, Callable[[Any, Any], Layers]] = {}


def way(prepare: Callable[[Any, Any], Layers]) -> Callable[[Any, Any], Layers]:
    WAYS[prepare.__name__] = prepare
    return prepare


def layer(x: Any, weights: Any) -> Any:
    return torch.relu(x @ weights.float()) * 0.5 + 1


@way
def plain(left: Any, right: Any) -> Layers:
    return lambda x: (layer(x, left), layer(x, right))


@way
def joined(left: Any, right: Any) -> Layers:
    side = torch.cuda.Stream()

    def run(x: Any) -> Any:
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            second = layer(x, right)
        first = layer(x, left)
        torch.cuda.current_stream().wait_stream(side)
        return first, second

    return run


@way
def packed(left: Any, right: Any) -> Layers:
    return plain(left.float(), right.float())


@way
def graph(left: Any, right: Any) -> Layers:
    eager, captured = plain(left, right), torch.cuda.CUDAGraph()
    results: list[Any] = []

    def run(x: Any) -> Any:
        if not results:
            eager(x)
            with torch.cuda.graph(captured):
                results.extend(eager(x))
        captured.replay()
        return tuple(results)

    return run


@way
def compiled(left: Any, right: Any) -> Layers:
    run: Layers = torch.compile(plain(left, right))
    return run


@way
def copies(left: Any, right: Any) -> Layers:
    eager = plain(left, right)
    kept: list[Any] = []

    def run(x: Any) -> Any:
        if not kept:
            kept.extend(eager(x))
        return tuple(result.clone() for result in kept)

    return run


@way
def own_allocator(left: Any, right: Any) -> Layers:
    """As an extension that calls cudaMalloc() would."""
    pointer, size = ctypes.c_uint64(), ctypes.c_size_t(2 << 30)
    if ctypes.CDLL("libcuda.so.1").cuMemAlloc_v2(ctypes.byref(pointer), size):
        raise MemoryError
    return plain(left, right)


@benchfarm.benchmark
def layers(way: str) -> Callable[[], object]:
    x = torch.randn(512, 4096, device="cuda")
    run = WAYS[way](*(torch.randn(4096, 512, device="cuda").half() for _ in range(2)))
    return lambda: run(x)


benchfarm.main()
