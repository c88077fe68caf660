#!/usr/bin/env python3
"""Times the benchmark scenes beside their peers. Run it on a quiet machine, from a built checkout.

Peers from PyPI are installed into a virtual environment under ~/.cache. docs/performance.md explains the figures.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

from harness import CORES, HERE, Outcome, number_from, run, run_together, spread
from scenes import BENCHMARKS

Figures = Iterator[tuple[str, float]]
NATIVE = ["-O3", "-march=native", "-ffast-math"]
SIZE_STEPS = "20"


def compiled(source: Path, scratch: Path, *flags: str) -> Path:
    petsc = subprocess.check_output(["pkg-config", "--cflags", "--libs", "PETSc"], text=True).split()
    subprocess.run(["mpicc", *NATIVE, *flags, source, *petsc, "-lm", "-o", scratch / source.stem], check=True)
    return scratch / source.stem


def peers_python() -> Path:
    home = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "panta-peers")
    if not home.exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
    subprocess.run([home / "bin" / "pip", "install", "-q", "-r", HERE / "peers" / "requirements.txt"], check=True)
    return home / "bin" / "python"


def timed(name: str, outcome: Outcome) -> float:
    phase = BENCHMARKS[name].phase
    return outcome.phase(phase) if phase else outcome.seconds


def peer_seconds(name: str, peer: str, scratch: Path) -> float:
    """What a peer takes for the work that `timed` covers. One that begins with -- is Panta under other options."""
    program, *words = peer.split()
    if program == "--":
        return timed(name, run(name, [], program, *words))
    path = HERE / "peers" / program
    return number_from([compiled(path, scratch, *words)] if path.suffix == ".c" else [peers_python(), path, *words])


def against_peers(name: str, alone: Outcome, scratch: Path, genesis: bool) -> Figures:
    for title, peer in BENCHMARKS[name].peers.items():
        if (title == "Genesis") == genesis:
            own = alone.seconds if genesis else timed(name, alone)
            yield f"times as fast as {title}", peer_seconds(name, peer, scratch) / own


def on_two_ranks(name: str) -> Figures:
    halves = run_together(name, CORES, BENCHMARKS[name].half)
    yield "two ranks, % efficient", 100 * max(half.seconds for half in halves) / run(name, ranks=2).seconds


def at_ten_times(name: str, empty: Outcome) -> Figures:
    benchmark = BENCHMARKS[name]
    small, large = (
        run(name, settings + benchmark.resized, "--steps", SIZE_STEPS) for settings in ([], benchmark.large)
    )
    each = [(one.seconds / one.work, (one.memory - empty.memory) / one.summary["count"]) for one in (small, large)]
    yield "at ten times the size, time for each, %", 100 * each[1][0] / each[0][0]
    yield "at ten times the size, memory for each, %", 100 * each[1][1] / each[0][1]
    if benchmark.iterations:
        before, after = (mean(float(row[benchmark.iterations]) for row in one.history[1:]) for one in (small, large))
        yield "at ten times the size, iterations, %", 100 * after / before


def late_in_a_run(name: str, settings: list[str], steps: int) -> Figures:
    early, late = (
        run(name, [*settings, "time.end=100"], "--warmup", str(skipped), "--steps", "100") for skipped in (10, steps)
    )
    yield "late in a run, time for each, %", 100 * late.seconds / early.seconds
    if BENCHMARKS[name].iterations:
        before, after = (float(one.history[-1][BENCHMARKS[name].iterations]) for one in (early, late))
        yield "late in a run, iterations, %", 100 * after / before


def assembly() -> Figures:
    outcome = run("fem_block", ["output.history_every=0.01"])
    hessians = sum(float(row["beam.iterations"]) for row in outcome.history)
    yield "M tetrahedra assembled a second", 6 * 128 * 16 * 16 * hessians / outcome.phase("fem.assemble") / 1e6


def against_limits(name: str, alone: Outcome, limits: tuple[float, float]) -> Figures:
    for phase, needs in BENCHMARKS[name].kernels.items():
        for title, need, limit in zip(["the triad", "the arithmetic peak"], needs, limits):
            yield f"{phase}, % of {title}", 100 * need * alone.work / alone.phase(phase) / limit


def measure(name: str, parts: list[str], limits: tuple[float, float], scratch: Path) -> Figures:
    alone, empty = run(name), run(name, BENCHMARKS[name].empty)
    yield "M steps/s, of a particle, vertex or cell", alone.work / alone.seconds / 1e6
    yield "B for each", (alone.memory - empty.memory) / alone.summary["count"]
    yield from against_limits(name, alone, limits)
    if name == "fem_block":
        yield from assembly()
    if "peers" in parts:
        yield from against_peers(name, alone, scratch, genesis=False)
    if "genesis" in parts:
        yield from against_peers(name, alone, scratch, genesis=True)
    if "ranks" in parts:
        yield from on_two_ranks(name)
    if "size" in parts:
        yield from at_ten_times(name, empty)
    if "late" in parts and (late := BENCHMARKS[name].late):
        yield from late_in_a_run(name, *late)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="*", default=list(BENCHMARKS), help=", ".join(BENCHMARKS))
    parser.add_argument("--parts", default="peers,genesis,ranks,size,late", help="what to add to speed and memory")
    parser.add_argument("--repeat", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        machine = compiled(HERE / "machine.c", Path(folder))
        bandwidth, peak = number_from([machine]), number_from([machine, "flops"])
        print(f"one core: triad {bandwidth / 1e9:.1f} GB/s, {peak / 1e9:.0f} GFLOP/s in single precision")
        for name in arguments.scenes:
            figures = defaultdict(list)
            for _ in range(arguments.repeat):
                for title, value in measure(name, arguments.parts.split(","), (bandwidth, peak), Path(folder)):
                    figures[title].append(value)
            print(name, *(f"  {title}: {spread(values)}" for title, values in figures.items()), sep="\n", flush=True)


if __name__ == "__main__":
    main()
