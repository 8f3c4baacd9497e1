"""Refuses to measure code that is not this side's own."""

from __future__ import annotations

import functools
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


@functools.cache
def _in_working_tree(folder: str, clone: str) -> bool:
    """The clone may also hold a Python, its packages, benchfarm, or the build cache."""
    folder, clone = os.path.realpath(folder), os.path.realpath(clone)
    if not (folder + "/").startswith(clone + "/"):
        return False
    builds = os.environ.get("BENCHFARM_PREFIX", "") + "/../.."
    others = (sys.base_prefix, builds, os.environ.get("BENCHFARM_ROOT", "/"))
    while folder != clone:
        if (
            any(folder == os.path.realpath(other) for other in others)
            or folder.endswith(("/site-packages", "/dist-packages"))
            or any(os.path.exists(folder + mark) for mark in ("/pyvenv.cfg", "/conda-meta"))
        ):
            return False
        folder = os.path.dirname(folder)
    return True


def refuse_the_working_tree() -> None:
    clone = os.environ.get("BENCHFARM_CLONE", "")
    for name, module in list(sys.modules.items()) if clone else []:
        try:
            file = object.__getattribute__(module, "__file__")  # getattr would wake a lazy module
        except AttributeError:
            continue
        if not isinstance(file, str) or not os.path.isabs(file):
            continue
        is_script = module is sys.modules["__main__"]  # which a job may well share
        is_ours = os.path.dirname(file) == os.path.dirname(__file__)
        if not is_script and not is_ours and _in_working_tree(os.path.dirname(file), clone):
            raise BenchmarkError(
                f'"{name}" was imported from {file}, in your working tree, '
                "so both sides would run the same code"
            )
