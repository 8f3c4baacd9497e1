"""Counts false alarms on the CPU, with changes confirmed in new interpreters and without.

Each run compares two commits that differ by a comment.
"""

from __future__ import annotations

import argparse
import collections
import shutil
import tempfile
from pathlib import Path
from typing import Any

from repository import Repository

JOB: dict[str, Any] = {"run": "python3 bench.py", "targets": ["cpu"], "flush": False}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=int, help="how many runs to make in each way")
    runs = parser.parse_args().runs
    tallies: dict[str, collections.Counter[str]] = collections.defaultdict(collections.Counter)

    with tempfile.TemporaryDirectory() as work:
        folder = Path(work, "interpreter")
        repository = Repository(shutil.copytree(Path(__file__).parent / folder.name, folder))
        commit = repository.edit("bench.py", "benchfarm.main()", "benchfarm.main()  # a comment")
        for forking in ["auto", "always"] * runs:
            job = {**JOB, "env": {"BENCHFARM_FORK": forking}}
            report = repository.compare(job, commit, Path(work, "saved"))
            times = [case for case in report["cases"] if not case.get("secondary")]
            verdicts = [case["verdict"] for case in times]
            if "failed" in verdicts:
                parser.exit(1, report["headline"] + "\n")
            task = report["tasks"][0]
            tallies[forking].update(verdicts)
            tallies[forking].update(
                alarms=int(report["verdict"] in ("regression", "improvement")),
                missed=sum(not case["low"] <= 1 <= case["high"] for case in times),
                rounds=task["rounds"],
                ms=round(task["measure_s"] * 1000),
            )
    for forking, tally in tallies.items():
        flagged = tally["regression"] + tally["improvement"]
        print(
            f"BENCHFARM_FORK={forking}: {tally['alarms']} of {runs} runs alarmed. Cases: "
            f"{flagged} flagged, {tally['unchanged']} unchanged, "
            f"{tally['inconclusive']} inconclusive; {tally['missed']} intervals exclude no change. "
            f"{tally['ms'] / tally['rounds']:.0f} ms a round"
        )


if __name__ == "__main__":
    main()
