"""A fault on one rank of four ends all with one message. tests/programs/faults.c plants most of them."""

import re
import shlex
import tempfile
from pathlib import Path

import pytest
from driver import BUILD, PANTA, RUBBER, STORED, panta, scene_file
from fem_scenes import fem_scene

FAULTS = BUILD / "tests/faults"


def test_at_every_agreement_and_in_every_solver():
    scenes = sorted(STORED.glob("*.yaml"))
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:  # where syncing costs nothing
        report = panta(*scenes, program=FAULTS, ranks=4, cwd=folder).stdout
    assert sum(map(int, re.findall(r"(\d+) agreements", report))) > 40
    assert report.count("not finite") == len(scenes) - 1  # no force acts on tracers


@pytest.mark.parametrize("phase", ["mpm.halo", "checkpoint"])
def test_no_memory(phase):
    (message,) = panta("-m", phase, STORED / "mpm.yaml", program=FAULTS, ranks=4, expect=1).stderr.splitlines()
    assert "out of memory" in message


def test_one_rank_meshes_for_all_and_none_waits_for_one_that_has_failed():
    ball = {"shape": {"sphere": {"center": [0, 0, 0.5], "radius": 0.3}}, "element_size": 0.3, "material": RUBBER}
    scene = scene_file(fem_scene(ball, 0.01, 0.01))

    def run_with(setting, expect):
        script = f'[ "$OMPI_COMM_WORLD_RANK" = 0 ] || export {setting}; exec {shlex.quote(PANTA)} "$@"'
        return panta("-c", script, "sh", "run", scene, "--quiet", "--overwrite", program="sh", ranks=3, expect=expect)

    run_with("PATH=/nowhere", 0)
    (message,) = run_with("PANTA_SIMD=nonsense", 2).stderr.splitlines()
    assert "PANTA_SIMD" in message


def test_a_node_that_sees_no_shared_folder():
    Path("elsewhere").mkdir()
    script = f'[ "$OMPI_COMM_WORLD_RANK" != 2 ] || cd elsewhere; exec {shlex.quote(PANTA)} "$@"'
    result = panta("-c", script, "sh", "run", STORED / "mpm.yaml", "--quiet", program="sh", ranks=4, expect=1)
    (message,) = result.stderr.splitlines()
    assert "out/mpm/checkpoints" in message
