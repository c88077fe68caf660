#!/usr/bin/env python3
"""Fits the cost model of `panta check` to this machine, and prints the list `work` of cluster/costs.yaml.

Times come from one rank, and messages are counted in a weak study from 8 to 64 ranks, whose counters go to standard
error. Run it on a quiet machine, from a built checkout.
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import HERE, PANTA, overrides, run
from scenes import BENCHMARKS

COUNTERS = ["count", "max_allocated_bytes", "max_bytes_per_step", "max_neighbours", "collectives_per_step", "imbalance"]


def study(name: str, settings: list[str], *words: str) -> list[dict[str, float]]:
    with tempfile.TemporaryDirectory() as folder:
        steps = ["--steps", "2", "--warmup", "1", "-o", folder]
        command = [PANTA, "scale", str(HERE / f"{name}.yaml"), *words, *steps, *overrides(settings)]
        subprocess.run(
            command, check=True, stdout=subprocess.DEVNULL, env={**os.environ, "OMPI_MCA_mpi_yield_when_idle": "1"}
        )
        rows = csv.DictReader(Path(folder, "scaling.csv").read_text().splitlines())
        return [{key: float(value) for key, value in row.items()} for row in rows]


def count_messages(name: str) -> list[dict[str, float]]:
    crowded, refined = BENCHMARKS[name].crowded, BENCHMARKS[name].refined
    if refined:
        return study(name, crowded, "--strong", "--ranks", "8") + study(name, refined, "--strong", "--ranks", "64")
    return study(name, crowded, "--weak", "--ranks", "8,64")


def fit(name: str, timed: bool) -> str:
    benchmark = BENCHMARKS[name]
    few, many = count_messages(name)
    power = 1 - 1 / benchmark.dimensions
    per_face = [
        row["max_bytes_per_step"] / (row["count"] / benchmark.points_each / row["ranks"]) ** power
        for row in (few, many)
    ]
    foreseen = per_face[1] * (8 ** (1 / benchmark.dimensions) - 1) / 2
    counters = ", ".join(f"{key} {few[key]:.4g} -> {many[key]:.4g}" for key in COUNTERS)
    print(
        f"{name}: {counters}; the model's bytes on 8 ranks are {foreseen / per_face[0] - 1 if per_face[0] else 0:+.0%} off",
        file=sys.stderr,
    )
    alone = run(name) if timed else None
    figures = {
        "seconds": benchmark.points_each * alone.seconds / alone.work if alone else 0,
        "bytes": per_face[1],
        "exchanges": many["max_messages_per_step"] / max(many["max_neighbours"], 1),
        "collectives": many["collectives_per_step"],
    }
    fitted = ", ".join(f"{key}: {value / benchmark.substeps:.3g}" for key, value in figures.items())
    return f"  - {{when: [{benchmark.when}], {fitted}, dimensions: {benchmark.dimensions}, grain: {benchmark.grain}}}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="*", default=list(BENCHMARKS), help=", ".join(BENCHMARKS))
    parser.add_argument("--untimed", action="store_true", help="only count, which needs no quiet machine")
    arguments = parser.parse_args()
    for name in arguments.scenes:
        print(fit(name, not arguments.untimed), flush=True)


if __name__ == "__main__":
    main()
