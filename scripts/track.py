#!/usr/bin/env python3
"""Measures the hot loops and the formats' sizes, and fails if any is worse than benches/baseline.json.

    scripts/track.py            # writes target/track/results.json and chart.svg
    scripts/track.py --accept   # also makes these results the baseline

Instructions, allocations and sizes repeat from run to run, so they have tight limits. Times do not: each is taken as a
multiple of a reference workload in the same Criterion run, and only a gross change fails. It needs Valgrind.

Each workload must also give the result in benches/expected.json. --accept never changes that file.
"""

import argparse
import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

ROOT = Path(__file__).resolve().parent.parent
TARGET = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")
OUTPUT = TARGET / "track"
BASELINE = ROOT / "benches" / "baseline.json"
EXPECTED = ROOT / "benches" / "expected.json"
REFERENCE = "oxttl"
# What .ci/run builds. Another selection of packages would change features, and compile most crates again.
BUILD = ["cargo", "build", "--release", "--locked", "--workspace", "--bins", "--bench", "pipeline"]

# How many times its baseline each kind of measure may be.
LIMITS = {"bytes": 1.01, "instructions": 1.05, "allocations": 1.10, "time": 2.5}
# Paths and buffer growth move a count of allocations by a few.
SPARE_ALLOCATIONS = 50
# Publishing a store waits for the disk, whose speed has nothing to do with the reference's.
UNTIMED = {"convert", "update", "compact"}
# A busy neighbour can slow one workload and not the reference, but hardly this often in a row.
TIMING_ATTEMPTS = 3

Results = dict[str, dict[str, float]]


def run(*command: object) -> subprocess.CompletedProcess[str]:
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, cwd=ROOT, check=False)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr}")
    return done


def check_result(workload: str, items: int, output: bytes) -> None:
    """Doing less is quicker, so the measures of a workload count only if its result is right."""
    found: dict[str, object] = {"items": items}
    if output:
        found["sha256"] = hashlib.sha256(output).hexdigest()
    expected = json.loads(EXPECTED.read_text()).get(workload)
    if found != expected:
        kept = OUTPUT / f"{workload}.output"
        kept.write_bytes(output)
        sys.exit(
            f"{workload} gave {json.dumps(found)}, not {json.dumps(expected)}. Its output is in {kept}.\n"
            "If that result is right, put it in benches/expected.json."
        )


def count(work: Path, workload: str) -> tuple[int, int]:
    """Instructions and allocations of one run, whose result is checked."""
    options = ["--tool=callgrind", "--toggle-collect=hot_loops::measured*", f"--callgrind-out-file={work}/callgrind"]
    done = run("valgrind", *options, TARGET / "release" / "hot_loops", work, workload)
    collected = re.search(r"Collected : ([1-9]\d*)", done.stderr)
    if not collected:
        sys.exit(f"Callgrind counted nothing for {workload}:\n{done.stderr}")
    reported = json.loads(done.stdout)
    check_result(workload, reported["items"], (work / "output").read_bytes())
    return int(collected[1]), reported["allocations"]


def measure_times(workloads: list[str]) -> dict[str, float]:
    brief = ["--warm-up-time", "0.3", "--measurement-time", "1", "--sample-size", "10", "--noplot"]
    run("cargo", "bench", "--locked", "--workspace", "--bench", "pipeline", "--", *brief)

    def fastest(workload: str) -> float:
        sample = json.loads((TARGET / "criterion" / "pipeline" / workload / "new" / "sample.json").read_text())
        return float(min(time / runs for time, runs in zip(sample["times"], sample["iters"], strict=True)))

    return {workload: fastest(workload) / fastest(REFERENCE) for workload in workloads if workload not in UNTIMED}


def measure() -> Results:
    run(*BUILD)
    OUTPUT.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=TARGET) as directory:
        work = Path(directory)
        corpus = json.loads(run(TARGET / "release" / "hot_loops", work).stdout)
        workloads = [workload for workload in corpus["workloads"] if workload != REFERENCE]
        counts = {workload: count(work, workload) for workload in workloads}
        return {
            "bytes": corpus["bytes"],
            "instructions": {workload: counted[0] for workload, counted in counts.items()},
            "allocations": {workload: counted[1] for workload, counted in counts.items()},
            "time": measure_times(workloads),
        }


def compare(results: Results, baseline: Results) -> list[dict[str, Any]]:
    """One row for each measure. One that either side lacks fails, so that none drops out unnoticed."""
    rows = []
    for kind, limit in LIMITS.items():
        for name in baseline[kind] | results[kind]:
            now, before = results[kind].get(name), baseline[kind].get(name)
            spare = SPARE_ALLOCATIONS if kind == "allocations" else 0
            ratio = None if now is None or before is None else (now + spare) / (before + spare)
            passed = ratio is not None and ratio <= limit
            rows.append(
                {"measure": f"{kind}: {name}", "now": now, "baseline": before, "ratio": ratio, "passed": passed}
            )
    return rows


def draw(rows: list[dict[str, Any]], path: Path) -> None:
    figure = Figure(figsize=(7, 0.25 * len(rows) + 1), layout="constrained")
    axes = figure.subplots()
    changes = [100 * ((row["ratio"] or 1) - 1) for row in rows]
    colours = ["#3366aa" if row["passed"] else "#cc3311" for row in rows]
    axes.bar_label(axes.barh([row["measure"] for row in rows], changes, color=colours), fmt="%+.1f%%", padding=3)
    axes.axvline(0, color="black", linewidth=0.8)
    axes.margins(x=0.2, y=0.01)
    axes.invert_yaxis()
    axes.set_xlabel("change from the baseline in percent; lower is better")
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--accept", action="store_true")
    accept = parser.parse_args().accept
    results = measure()
    if accept:
        rounded = {kind: {name: round(value, 4) for name, value in values.items()} for kind, values in results.items()}
        BASELINE.write_text(json.dumps(rounded, indent=2) + "\n")
    baseline, times = json.loads(BASELINE.read_text()), results["time"]
    for _ in range(1, TIMING_ATTEMPTS):
        if any(ratio > LIMITS["time"] * baseline["time"].get(name, ratio) for name, ratio in times.items()):
            times |= {name: min(ratio, times[name]) for name, ratio in measure_times(list(times)).items()}
    rows = compare(results, baseline)
    (OUTPUT / "results.json").write_text(json.dumps(rows, indent=2) + "\n")
    draw(rows, OUTPUT / "chart.svg")
    for row in rows:
        ratio = "no counterpart" if row["ratio"] is None else f"{row['ratio']:.3f} of the baseline"
        print(f"{row['measure']:<32}{row['now'] or 0:>16,.3f}  {ratio}{'' if row['passed'] else '  REGRESSION'}")
    if not all(row["passed"] for row in rows):
        sys.exit("Performance got worse. If that is intended, run scripts/track.py --accept and commit the baseline.")


if __name__ == "__main__":
    main()
