"""The benchmarks: each scene, how to resize it, and what it is set against."""

from dataclasses import dataclass, field
from typing import Any, Optional

BLOCK, WATER = "bodies.block.shape.box", "bodies.water.shape.box"
BEAM, SHEET = "bodies.beam", "bodies.cloth.shape.sheet"
DAM_BREAK: dict[str, Any] = {
    "half": [f"{WATER}.max.1=0.75", "domain.max.1=0.75"],
    "empty": [f"{WATER}.max=[0.05, 0.05, 0.05]"],
    "large": [f"{WATER}.max.1=15", "domain.max.1=15"],
    "crowded": [],
}


@dataclass
class Benchmark:
    half: list[str]  # settings for half the work
    empty: list[str]  # for next to none
    large: list[str]  # for ten times the size
    crowded: list[str]  # for 8 ranks on one machine, which must also hold 64
    when: str  # the bodies whose cost it stands for; see cluster/costs.yaml
    peers: dict[str, str] = field(default_factory=dict)  # a file in peers/, with its arguments
    # For each phase, the bytes that a step must move and its flops, for one particle, vertex or cell.
    kernels: dict[str, tuple[int, int]] = field(default_factory=dict)
    phase: str = ""  # what the peers other than Genesis are set against; by default all of the steps
    iterations: str = ""  # the column of the history that counts an iterative solver's work
    late: Optional[tuple[list[str], int]] = None  # for a longer run, and the steps after which it is splashing
    refined: Optional[list[str]] = None  # for 64 ranks, where the scene has no resolution to refine
    points_each: int = 1  # in a summary, for each thing that `panta check` counts
    resized: list[str] = field(default_factory=list)  # for both runs that compare sizes
    substeps: int = 1
    dimensions: int = 3
    grain: int = 0  # the count that goes to one rank undivided


def mpm(material: str, when: str, peers: dict[str, str], scatter: tuple[int, int]) -> Benchmark:
    return Benchmark(
        half=[f"{BLOCK}.max.1=0.5"],
        empty=[f"{BLOCK}.max=[0.31, 0.31, 0.005]"],
        large=["solvers.mpm.cell=1/276", "time.step=4e-5"],
        crowded=["solvers.mpm.cell=1/96", "bodies.block.velocity=[0, 0, 0]"],
        when=when,
        peers={**peers, "Genesis": f"genesis_world.py {material}"},
        late={"liquid": (["time.step=2.5e-4"], 3200), "sand": (["time.step=2e-4"], 1000)}.get(material),
        kernels={"mpm.scatter": scatter, "mpm.gather": (80, 420)},
        grain=4096,
    )


def sph(method: str, late_step: float, kernels: dict[str, tuple[int, int]], iterations: str = "") -> Benchmark:
    return Benchmark(
        **DAM_BREAK,
        when=f"sph, {method}",
        peers={"SPlisHSPlasH": f"splishsplash.py {method}", "Genesis": f"genesis_world.py {method}"},
        late=(["solvers.sph.spacing=0.05", f"time.step={late_step}"], round(1.2 / late_step)),
        kernels={"sph.search": (100, 1000), **kernels},
        iterations=iterations,
        grain=4096,
    )


BENCHMARKS = {
    "mpm_liquid": mpm(
        "liquid", "mpm, liquid", {"the yardstick": "yardstick.c", "Warp": "warp_mpm.py liquid"}, (76, 470)
    ),
    "mpm_sand": mpm("sand", "mpm, sand", {"the corotated yardstick": "yardstick.c -DCOROTATED"}, (130, 1300)),
    "mpm_corotated": mpm(
        "corotated", "mpm", {"the yardstick": "yardstick.c -DCOROTATED", "Warp": "warp_mpm.py corotated"}, (140, 700)
    ),
    "sph_wcsph": sph("wcsph", 4e-4, {"sph.forces": (450, 3400)}),
    "sph_dfsph": sph("dfsph", 2e-3, {}, "water.iterations"),
    "flow_jet": Benchmark(
        half=["domain.max.2=0.5"],
        empty=["solvers.flow.cell=1/16"],
        large=["solvers.flow.cell=1/276", "time.step=0.005"],
        crowded=["solvers.flow.cell=1/64"],
        when="flow",
        peers={"PCMG": "pcmg.c", "Genesis": "genesis_world.py smoke"},
        kernels={"flow.advect": (330, 1300), "flow.pressure": (1550, 1500)},
        phase="flow.pressure",
        iterations="air.iterations",
    ),
    "fem_block": Benchmark(
        half=[f"{BEAM}.cells.0=64", f"{BEAM}.shape.box.max.0=0.5"],
        empty=[f"{BEAM}.cells=[1, 1, 1]"],
        large=[f"{BEAM}.cells=[280, 35, 35]"],
        crowded=[f"{BEAM}.cells=[24, 24, 24]", f"{BEAM}.shape.box.max=[0.2, 0.2, 0.2]"],
        when="fem",
        peers={"block Jacobi": "-- -pc_type pbjacobi", "Genesis": "genesis_world.py beam"},
        kernels={"fem.assemble": (16 * 600, 16 * 2 * 2200)},  # 16 tetrahedra a step; doubles count twice
        resized=["output.history_every=0.01"],
        phase="fem.linear",
        iterations="beam.linear_iterations",
    ),
    "rigid_pile": Benchmark(
        half=["parameters.side=10"],
        empty=["parameters.side=1"],
        large=["parameters.side=45"],
        crowded=["parameters.side=16"],
        refined=["parameters.side=45"],
        when="rigid",
        dimensions=2,
        grain=6,
        points_each=8,
    ),
    "xpbd_cloth": Benchmark(
        half=[f"{SHEET}.cells=[255, 127]", f"{SHEET}.v=[0, 0.5, 0]"],
        empty=[f"{SHEET}.cells=[1, 1]"],
        large=[f"{SHEET}.cells=[809, 809]"],
        crowded=[],
        when="xpbd, cloth",
        peers={"PositionBasedDynamics": "pbd_cloth.py", "Genesis": "genesis_world.py cloth"},
        kernels={"xpbd.solve": (5 * 272, 5 * 2 * 880)},
        substeps=5,
        dimensions=2,
    ),
    "xpbd_solid": Benchmark(
        half=["bodies.jelly.cells.2=20", "bodies.jelly.shape.box.max.2=0.5"],
        empty=["bodies.jelly.cells=[1, 1, 1]"],
        large=["bodies.jelly.cells=[87, 87, 87]"],
        crowded=[],
        when="xpbd, elastic",
        substeps=5,
    ),
    "xpbd_liquid": Benchmark(**DAM_BREAK, when="xpbd", substeps=5, grain=4096),
    "springs_cloth": Benchmark(
        half=[f"{SHEET}.cells=[999, 499]"],
        empty=[f"{SHEET}.cells=[1, 1]"],
        large=[f"{SHEET}.cells=[3161, 3161]", "time.step=6e-6"],
        crowded=[f"{SHEET}.cells=[299, 299]"],
        when="springs",
        kernels={"springs.force": (4 * 227, 4 * 12 * 30)},
        dimensions=2,
    ),
    "tracers_swirl": Benchmark(
        half=["bodies.dots.shape.box.max.2=0"],
        empty=["solvers.tracers.spacing=0.5"],
        large=["solvers.tracers.spacing=1/216"],
        crowded=[],
        when="tracers",
        grain=16384,
    ),
}
