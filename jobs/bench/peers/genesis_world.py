"""The scenes in Genesis, on its CPU back end. Prints the seconds for all steps, from the few that it times.

Each builder returns its scene, and the share of the benchmark's size that Genesis's own sampling gave it.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import genesis as gs
import numpy as np
import quadrants as qd

Built = tuple[Any, float]


def scene_with(step: float, substeps: int = 1, **options: Any) -> Any:
    return gs.Scene(sim_options=gs.options.SimOptions(dt=step, substeps=substeps), show_viewer=False, **options)


def mpm(material: Any, drift: float = 0) -> Built:
    """Its walls stand three cells inside its bounds."""
    cell = 1 / 128
    options = gs.options.MPMOptions(
        grid_density=128, particle_size=cell / 2, lower_bound=(0, 0, -3 * cell), upper_bound=(1, 1, 1 - 3 * cell)
    )
    scene = scene_with(1e-4, mpm_options=options)
    shape = gs.morphs.Box(lower=(39 * cell, 39 * cell, 1e-6), upper=(89 * cell, 89 * cell, 50 * cell))
    block = scene.add_entity(shape, material)
    scene.build()
    x, y, z = block.get_particles_pos().numpy().T
    swirl = np.stack([np.sin(12 * z + 5 * y), np.cos(11 * x + 7 * z), -np.sin(9 * x) * np.sin(8 * z)], axis=1)
    block.set_velocity(0.5 * swirl + [drift, 0, 0])
    return scene, block.n_particles / 1e6


def sph(method: str, step: float) -> Built:
    options = gs.options.SPHOptions(
        particle_size=0.025, pressure_solver=method, lower_bound=(0, 0, 0), upper_bound=(4, 1.5, 3)
    )
    scene = scene_with(step, sph_options=options)
    material = gs.materials.SPH.Liquid(stiffness=1000 * 63**2 / 7, mu=0.01, gamma=0, sampler="regular")
    water = scene.add_entity(gs.morphs.Box(lower=(0, 0, 0), upper=(1, 1.5, 2)), material)
    scene.build()
    return scene, water.n_particles / 192_000


def cloth() -> Built:
    options = gs.options.PBDOptions(
        particle_size=1 / 255, max_stretch_solver_iterations=1, lower_bound=(-2, -2, -2), upper_bound=(2, 2, 1)
    )
    scene = scene_with(0.005, 5, pbd_options=options)
    with tempfile.TemporaryDirectory() as folder:
        square = Path(folder, "square.obj")
        square.write_text("v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1 2 3\nf 1 3 4\n")
        sheet = scene.add_entity(gs.morphs.Mesh(file=str(square)), gs.materials.PBD.Cloth(rho=0.2))
        scene.build()
    sheet.fix_particles(np.flatnonzero(sheet.get_particles_pos().numpy()[:, 0] < 1e-6))
    return scene, sheet.n_particles / 256**2


def beam() -> Built:
    """One Newton step of 500 iterations, its default, which stops short of Panta's residual."""
    options = gs.options.FEMOptions(
        use_implicit_solver=True, enable_vertex_constraints=True, pcg_threshold=1e-12, damping_alpha=0, damping_beta=0
    )
    scene = scene_with(0.01, fem_options=options)
    shape = gs.morphs.Box(lower=(0, 0, 1), upper=(1, 0.125, 1.125), nobisect=False, maxvolume=1.6e-7)
    solid = scene.add_entity(shape, gs.materials.FEM.Elastic(E=1e6, nu=0.3, rho=1000, model="linear_corotated"))
    scene.build()
    solid.set_vertex_constraints(np.flatnonzero(solid.init_positions.numpy()[:, 0] < 1e-6))
    return scene, solid.n_elements / 196_608


@qd.data_oriented
class Jet:
    @qd.func
    def get_tan_dir(self, t: float) -> qd.math.vec3:
        return qd.Vector([0.0, 0.0, 1.0])

    @qd.func
    def get_factor(self, i: int, j: int, k: int, dx: float, t: float) -> float:
        return float(((qd.Vector([i, j, k]) + 0.5) * dx - qd.Vector([0.5, 0.5, 0.15])).norm() < 0.06)


def smoke() -> Built:
    """No ball, and 500 Jacobi sweeps, its default, which stop far short of Panta's residual."""
    scene = scene_with(0.01, sf_options=gs.options.SFOptions(res=128, inlet_s=2 * 128 / 0.01))
    scene.sim.sf_solver.set_jets([Jet()])
    scene.build()
    return scene, 1


def main() -> None:
    gs.init(backend=gs.cpu, logging_level="error", performance_mode=True)
    solid = {"E": 400, "nu": 0.2, "rho": 1, "sampler": "regular"}
    cases: dict[str, tuple[Callable[[], Built], int, int]] = {  # all steps, and the timed ones
        "liquid": (lambda: mpm(gs.materials.MPM.Liquid(**solid)), 200, 10),
        "corotated": (lambda: mpm(gs.materials.MPM.Elastic(model="corotation", **solid)), 200, 6),
        "sand": (lambda: mpm(gs.materials.MPM.Sand(friction_angle=30, **solid), drift=8), 200, 6),
        "wcsph": (lambda: sph("WCSPH", 1e-4), 200, 10),
        "dfsph": (lambda: sph("DFSPH", 1e-3), 500, 6),
        "cloth": (cloth, 100, 10),
        "beam": (beam, 10, 1),
        "smoke": (smoke, 20, 1),
    }
    build, steps, timed = cases[sys.argv[1]]
    scene, share = build()
    scene.step(update_visualizer=False)
    start = time.perf_counter()
    for _ in range(timed):
        scene.step(update_visualizer=False)
    print(f"{share:.3f} of the size\n{(time.perf_counter() - start) * steps / timed / share}")


if __name__ == "__main__":
    main()
