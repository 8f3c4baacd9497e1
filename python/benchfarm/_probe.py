"""Whether a launch computes its result, or gives one that it has kept.

The runner compares the answers of the two sides. Each test changes arrays for one launch and then
puts their values back, since other cases may share them.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator
from typing import Any, Callable

from ._cuda import wait_for_device
from ._outputs import digest_each, flatten, is_tensor
from ._registry import Launch

# What an array raises if it is read-only, sparse or of an unusual type, or if no copy of it fits.
_REFUSALS = (AttributeError, IndexError, MemoryError, RuntimeError, TypeError, ValueError)
_HEAD_ELEMENTS = 1024

_Undo = Callable[[], object]


def _holds_floats(array: Any) -> bool:
    if isinstance(array, list):
        return bool(array) and type(array[0]) is float
    if is_tensor(array):
        return bool(array.is_floating_point() or array.is_complex())
    return array.dtype.kind in "fc"


def _replace(array: Any, part: Any, new_values: Callable[[Any], object]) -> _Undo:
    array = array.data if is_tensor(array) else array  # which autograd does not watch
    old = array[part].clone() if is_tensor(array) else array[part].copy()
    array[part] = new_values(old)
    return lambda: array.__setitem__(part, old)


def _halve_alternate(array: Any) -> _Undo:
    """That keeps signs and ranges, but no operation is blind to it, as some are to a scale."""
    if isinstance(array, list):
        return _replace(array, slice(None, None, 2), lambda old: [item / 2 for item in old])
    return _replace(array, (..., slice(None, None, 2)) if array.ndim else ..., lambda old: old / 2)


def _overwrite(array: Any) -> _Undo:
    """Integers may be indices, so they become 0."""
    value = 0.75 if _holds_floats(array) else 0
    if isinstance(array, list):
        return _replace(array, slice(None), lambda old: [value] * len(old))
    return _replace(array, ..., lambda _: value)


@contextlib.contextmanager
def _changed(arrays: Iterable[Any], change: Callable[[Any], _Undo]) -> Iterator[bool]:
    """Yields whether any could be changed."""
    with contextlib.ExitStack() as undo:
        changed = False
        for array in arrays:
            with contextlib.suppress(*_REFUSALS):
                undo.callback(change(array))
                changed = True
        wait_for_device()
        yield changed


def _head(array: Any) -> list[bytes] | None:
    with contextlib.suppress(*_REFUSALS):
        return digest_each(
            (array if isinstance(array, list) else array.reshape(-1))[:_HEAD_ELEMENTS]
        )
    return None


class Probe:
    def __init__(self, held: Iterable[Any]) -> None:
        """`held` is what the callable holds, before its first launch."""
        self.inputs = [(array, head) for array in held if (head := _head(array))]

    def drop_written(self) -> None:
        """After the first launch. What that has changed is no input."""
        self.inputs = [(array, head) for array, head in self.inputs if _head(array) == head]

    def follows(self, launch: Launch, first: list[bytes], latest: list[bytes]) -> str | None:
        """For each output, 1 if it changes with the inputs and 0 if not; - if it changes anyway."""
        floats = [array for array, _ in self.inputs if _holds_floats(array)]
        with _changed(floats, _halve_alternate) as changed:
            varied = digest_each(launch()) if changed else []
        if not varied or not len(first) == len(latest) == len(varied):
            return None
        return "".join(
            "-" if a != b else str(int(b != c)) for a, b, c in zip(first, latest, varied)
        )

    def rewrites(self, launch: Launch) -> int | None:
        """1 if the next launch gives its result anew, and 0 if it hands back the last one."""
        result = launch()
        sources = [output.source for output in flatten(result)]
        with _changed(sources, _overwrite) as changed:
            if any(_head(array) != head for array, head in self.inputs):
                return None  # it returns one of its inputs
            if changed:
                overwritten = digest_each(result)
                return int(digest_each(launch()) != overwritten)
        again = launch()  # nothing in it can be changed, so only identity tells
        parts = zip([result, *sources], [again, *(output.source for output in flatten(again))])
        return int(any(old is not new for old, new in parts))
