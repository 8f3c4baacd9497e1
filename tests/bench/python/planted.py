"""Has `benchfarm compare` judge commits of Python code whose verdicts are known.

Exits with 1 if a verdict is wrong, and with 2 if this machine lacks something.
"""

from __future__ import annotations

import argparse
import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from repository import Repository, find_benchfarm, run_program

DEADLINE_S = 450
BY_HAND_S = 90
INSTALL = "python3 -m pip install --no-build-isolation --no-index --no-deps ."


class Setting(NamedTuple):
    device: str
    slowdown: float
    job: dict[str, Any]


GPU = Setting("cuda", 1 / 32, {"targets": ["cuda"], "axes": {"rows": [32768]}})
# A shared CPU is far noisier. Forking is forced, so that the same code runs as on a GPU.
CPU = Setting(
    "cpu",
    1,
    {
        "targets": ["cpu"],
        "axes": {"rows": [32]},
        "threshold": 0.2,
        "flush": False,
        "env": {
            "BENCHFARM_FORK": "always",
            "OMP_NUM_THREADS": "1",
            "TRITON_INTERPRET": "1",
            # Or glibc may return each launch's temporaries to the kernel, on one side only.
            "MALLOC_TRIM_THRESHOLD_": str(2**28),
            "MALLOC_MMAP_THRESHOLD_": str(2**25),
        },
    },
)


class Trial(NamedTuple):
    name: str
    repository: Repository
    commit: str
    job: dict[str, Any]
    cases: list[str]
    slowdown: float


def make_trials(work: Path, setting: Setting) -> list[Trial]:
    functions, package = (
        Repository(shutil.copytree(Path(__file__).parent / name, work / name))
        for name in ("functions", "package")
    )
    same = functions.edit("bench.py", "PADDING = 0", "PADDING = 0  # only a comment")
    padded = functions.edit("bench.py", "PADDING = 0", f"PADDING = {setting.slowdown}")
    steps = f"STEPS = {round(4096 * (1 + setting.slowdown))}"
    longer = package.edit("orbit.cu", "STEPS = 4096", steps)

    run = f"python3 bench.py --device {setting.device}"
    job: dict[str, Any] = {**setting.job, "run": run}
    inexact = {**job, "tolerance": {"relative": 1e-5}}
    rows = setting.job["axes"]["rows"][0]
    # So low a threshold keeps the cases open past the round from which a change can be flagged.
    strict = {
        **inexact,
        "axes": {"rows": [rows // 4**i for i in range(5) if rows >= 4**i]},
        "threshold": setting.job.get("threshold", 0.01) / 10,
        "max_rounds": 24,
    }
    both = ["pytorch", "triton"]
    return [
        Trial("same", functions, same, inexact, both, 0),
        Trial("strict", functions, same, strict, both, 0),
        Trial("padded", functions, padded, inexact, both, setting.slowdown),
        Trial("extension", package, longer, {**job, "build": INSTALL}, ["orbit"], setting.slowdown),
    ]


def is_right(case: Any, slowdown: float) -> bool:
    if slowdown:
        return bool(case["verdict"] == "regression" and 0.5 < (case["ratio"] - 1) / slowdown < 3)
    # An A/A that ends before a change could be flagged shows nothing.
    return bool(
        case["verdict"] == "unchanged"
        or (case["verdict"] == "inconclusive" and case["rounds"] >= 12)
    )


def describe(case: Any) -> str:
    if case.get("ratio") is None or case.get("low") is None:
        return f"{case['verdict']}: {case.get('message', '')}\n{case.get('log', '')}"
    change, low, high = (f"{case[key] - 1:+.2%}" for key in ("ratio", "low", "high"))
    return (
        f"{case['verdict']}, {change} ({low} to {high}) of {case['legacy'] * 1e6:.1f} us, "
        f"{case['rounds']} rounds on {case['device']}"
    )


def run_by_hand(setting: Setting, work: Path, out: Path) -> Iterator[tuple[bool, str]]:
    """Shows whether the module works on this device at all, with no runner in the way."""
    script = Path(__file__).parent / "functions" / "bench.py"
    rows, flush = setting.job["axes"]["rows"][0], int(setting.job.get("flush", True))
    command = [sys.executable, "-B", str(script), f"rows={rows}", f"--device={setting.device}"]
    env = {**os.environ, **setting.job.get("env", {}), "TRITON_CACHE_DIR": str(work / "triton")}
    module = str(Path(find_benchfarm()).resolve().parents[1] / "python")
    env["PYTHONPATH"] = os.pathsep.join(filter(None, [env.get("PYTHONPATH"), module]))
    try:
        result = run_program(
            [*command, f"--bf-flush={flush}"], out / "by-hand.log", BY_HAND_S, env=env
        )
    except subprocess.TimeoutExpired:
        yield False, f"was not over within {BY_HAND_S} s"
        return
    timer = ": CUDA events, digest" if setting.device == "cuda" else ": host clock, digest"
    right = result.returncode == 0 and result.stderr.count(timer) == 2
    yield right, f"exited with {result.returncode}\n{result.stdout}{result.stderr[-4000:]}".rstrip()


def judge(trial: Trial, work: Path, out: Path, left_s: float) -> Iterator[tuple[bool, str]]:
    starts = work / f"{trial.name}.starts"
    starts.touch()
    # Noting the starts shows that rounds were forks, which on a GPU also takes a held stream.
    job: dict[str, Any] = {**trial.job, "run": f"echo >>'{starts}'; {trial.job['run']}"}
    job["budget_s"] = max(round(left_s * 0.6), 1)  # the rest is for builds and the last round
    try:
        report = trial.repository.compare(job, trial.commit, out / trial.name, left_s)
    except subprocess.TimeoutExpired:
        yield False, f"was not over within its {left_s:.0f} s"
        return
    except RuntimeError as error:
        yield False, str(error)
        return
    for warning in report["warnings"]:
        print(f"note  {trial.name}: {warning}", flush=True)
    for name in trial.cases:
        cases = [c for c in report["cases"] if c["name"] == name and not c.get("secondary")]
        for case in cases:
            yield is_right(case, trial.slowdown), f"{name} {case['axes']}: {describe(case)}"
        if not cases:
            logs = "".join(f"\n{case['log']}" for case in report["cases"] if case.get("log"))
            yield False, f"{name} was not measured: {report['headline']}{logs}"
    programs, task = len(starts.read_text()), report["tasks"][0]
    measured = f"{task.get('rounds', 0)} rounds in {task.get('measure_s') or 0:.0f} s"
    yield programs == 2, f"{measured}, from {programs} starts of Python"


def find_all(setting: Setting, work: Path, out: Path) -> Iterator[tuple[bool, str]]:
    deadline = time.monotonic() + DEADLINE_S
    for right, text in run_by_hand(setting, work, out):
        yield right, f"by hand: {text}"
    trials = make_trials(work, setting)
    for done, trial in enumerate(trials):
        share_s = (deadline - time.monotonic()) / (len(trials) - done)
        for right, text in judge(trial, work, out, share_s):
            yield right, f"{trial.name}: {text}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "out", type=Path, help="a folder for planted.tar.gz: reports, slices and logs"
    )
    parser.add_argument("--cpu", action="store_true", help="use no GPU, and plant gross slowdowns")
    options = parser.parse_args()
    started, wrong = time.monotonic(), 0

    find_benchfarm()
    os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}:/usr/local/cuda/bin"
    modules = ["torch", "triton", "pip", "setuptools"]
    programs = ["git", "c++"] if options.cpu else ["git", "c++", "nvcc"]
    missing = [name for name in modules if not importlib.util.find_spec(name)]
    missing += [name for name in programs if not shutil.which(name)]
    if missing:
        parser.error(f"this needs {', '.join(missing)}")

    options.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as work:
        results = Path(work, "planted")
        results.mkdir()
        try:
            for right, text in find_all(CPU if options.cpu else GPU, Path(work), results):
                line = f"{'ok   ' if right else 'WRONG'} {text}"
                print(line, flush=True)
                with open(results / "findings.txt", "a") as findings:
                    print(line, file=findings)
                wrong += not right
        finally:
            shutil.make_archive(str(options.out.resolve() / "planted"), "gztar", work, "planted")
    note = ", on the CPU alone" if options.cpu else ""
    print(f"{wrong} wrong, in {time.monotonic() - started:.0f} s{note}")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
