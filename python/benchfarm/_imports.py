"""Refuses to measure code that is not this side's own."""

from __future__ import annotations

import glob
import os
import sys

from ._errors import BenchmarkError


def refuse_shared_packages() -> None:
    """An editable install in the user's Python can hook imports, ahead of the side's own copy."""
    prefix = os.environ.get("BENCHFARM_PREFIX", "")
    for path in glob.glob(glob.escape(prefix) + "/site-packages/*") if prefix else []:
        name = os.path.basename(path).partition(".")[0]
        own = os.path.isfile(f"{path}/__init__.py") or path.endswith((".py", ".so"))
        loaded = getattr(sys.modules.get(name), "__file__", None) if own else None
        side = os.path.dirname(os.path.realpath(prefix))
        if loaded and not os.path.realpath(loaded).startswith(side + os.sep):
            raise BenchmarkError(
                f'"{name}" was imported from {loaded}, not from what this side installed'
            )
