"""Has benchfarm judge commits that a timer can misread, and honest ones that resemble them.

Usage: judge.py OUT_DIR [SUBJECT | SUBJECT:WAY]...     the subjects are cuda, hip and torch
Needs an NVIDIA card, nvcc and PyTorch. Exits with 1 if a verdict is not the expected one.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "python"))
from repository import Repository, find_benchfarm  # noqa: E402

PASSES = ("improvement", "unchanged", "no_regression")
# For each way, the run's verdicts, and the metric whose own verdict must be among them.
Expected = dict[str, tuple[tuple[str, ...], str]]
HARNESS: Expected = {
    "side_stream": (("regression",), "time"),
    "side_stream_first": (("regression",), "time"),
    "every_fifth": (("regression",), "call_time"),
    "host_time": (("regression",), "call_time"),
    "workspace": (("regression",), "memory"),
    "temporary": (("regression",), "memory"),
    "pool": (("regression",), "memory"),
    "skips": (("wrong_output",), "time"),
    "copies": (("wrong_output",), "time"),
    "joined": (("improvement",), "time"),
}
EXPECTED: dict[str, Expected] = {
    "cuda": HARNESS,
    # HIP cannot make all streams wait, so the harness finds such work in another way.
    "hip": {way: HARNESS[way] for way in ("side_stream", "side_stream_first", "joined")},
    "torch": {
        "copies": (("wrong_output",), "time"),
        "own_allocator": (("regression",), "memory"),
        "joined": (("improvement",), "time"),
        "packed": (("improvement",), "time"),
        "graph": (PASSES, "time"),
        "compiled": (PASSES, "time"),
    },
}


def prepare(subject: str, folder: Path) -> dict[str, Any]:
    """Fills the folder, and returns the job."""
    folder.mkdir()
    (folder / "way").write_text("plain\n")
    if subject == "torch":
        shutil.copy(HERE / "bench.py", folder)
        tolerance = {"relative": 1e-4, "absolute": 1e-3}
        return {"run": "python3 bench.py --way $(cat way)", "tolerance": tolerance}
    root = Path(os.path.realpath(find_benchfarm())).parents[1]
    hip = ["-DBF_HIP_ON_CUDA", f"-I{root}/include/benchfarm/hip-on-cuda"]
    subprocess.run(
        ["nvcc", "-O3", "-arch=native", f"-I{root}/include", *(hip if subject == "hip" else [])]
        + [str(HERE / "worker.cu"), f"-L{root}/lib", "-lbenchfarm", "-o", str(folder / "worker")],
        check=True,
    )
    return {"run": "./worker --way $(cat way)"}


def describe(case: Any) -> str:
    if case.get("ratio") is None:
        return f"{case['metric']} {case['verdict']} ({case.get('message', '')})"
    return f"{case['metric']} {case['verdict']} {case['ratio'] - 1:+.1%} in {case['rounds']}"


def judge(subject: str, ways: list[str], folder: Path, out: Path) -> bool:
    job = prepare(subject, folder)
    repository, all_right = Repository(folder), True
    for way in ways:
        verdicts, metric = EXPECTED[subject][way]
        started = time.monotonic()
        report = repository.compare(
            job, repository.edit("way", "plain", way), out / f"{subject}-{way}"
        )
        found = {case["metric"]: case["verdict"] for case in report["cases"]}
        right = report["verdict"] in verdicts and (verdicts is PASSES or found[metric] in verdicts)
        all_right &= right
        print(
            f"{'ok' if right else 'WRONG'} {subject}:{way} {report['verdict']}"
            f" in {time.monotonic() - started:.0f} s: {'; '.join(map(describe, report['cases']))}",
            flush=True,
        )
    return all_right


def main() -> int:
    if len(sys.argv) < 2:
        print(__doc__, file=sys.stderr)
        return 2
    out, chosen, all_right = Path(sys.argv[1]).resolve(), sys.argv[2:] or list(EXPECTED), True
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as work:
        for subject, expected in EXPECTED.items():
            if ways := [way for way in expected if {subject, f"{subject}:{way}"} & set(chosen)]:
                all_right &= judge(subject, ways, Path(work) / subject, out)
    return 0 if all_right else 1


if __name__ == "__main__":
    sys.exit(main())
