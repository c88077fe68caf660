"""Rigid bodies against closed forms, and on several ranks."""

import h5py
import numpy as np
import pytest
from driver import ROOT, WATER, assert_same_bits, box, panta, refusal, run, scene_file

G = 9.81
WOOD = {"model": "rigid", "density": 500}
ROUGH = {"all": {"friction": 0.5}}


def scene(bodies, *, end=1, every=None, size=(4, 4, 4), boundary=ROUGH, **sections):
    return {
        "domain": {"min": [0, 0, 0], "max": list(size), "boundary": boundary},
        "time": {"end": end},
        "bodies": {name: {"solver": "rigid", "material": WOOD, **body} for name, body in bodies.items()},
        "output": {"history_every": every or end / 50},
        "checkpoint": False,
        **sections,
    }


def ball(center, radius=0.1):
    return {"sphere": {"center": list(center), "radius": radius}}


def round_bar(kind, start, end, radius=0.1):
    return {kind: {"from": list(start), "to": list(end), "radius": radius}}


def turned(shape, axis, angle, center):
    return {**shape, "rotate": {"axis": list(axis), "angle": angle, "center": list(center)}}


def write_cuboid(path, low, high, faces=6):
    corners = [[(high if corner >> axis & 1 else low)[axis] for axis in range(3)] for corner in range(8)]
    quads = ["1 3 4 2", "1 2 6 5", "3 7 8 4", "1 5 7 3", "2 4 8 6", "5 6 8 7"][:faces]
    with open(path, "w") as file:
        file.writelines([f"v {x} {y} {z}\n" for x, y, z in corners] + [f"f {quad}\n" for quad in quads])
    return {"mesh": {"file": path}}


def total(result, names, quantity):
    return sum(result.vector(f"{name}.{quantity}") for name in names)


def test_mass_and_inertia_come_from_the_shape_or_as_given():
    brick, a, b, c = box((1, 1, 1), (1.1, 1.2, 1.4)), 0.1, 0.2, 0.4
    solid, ends = 500 * a * b * c, ((1, 1, 1), (1, 1, 1.4))
    can, caps, hole = 500 * np.pi * 0.01 * 0.4, 500 * 4 / 3 * np.pi * 1e-3, 500 * 4 / 3 * np.pi * 0.04**3
    plain = solid * (b * b + c * c) / 12
    half = {"inside": box((0, 0, 0), (2, 2, 1.2)), "material": {"density": 1500}}
    cases = {  # the body, its mass, and its inertia about x
        "box": ({"shape": brick}, solid, plain),
        "mesh": ({"shape": write_cuboid("brick.obj", (1, 1, 1), (1.1, 1.2, 1.4))}, solid, plain),
        "turned": ({"shape": turned(brick, (0, 0, 1), 90, (1, 1, 1))}, solid, solid * (a * a + c * c) / 12),
        "ball": ({"shape": {**ball((1, 1, 1), 0.05), "scale": 2}}, caps, 0.4 * caps * 0.01),
        "can": ({"shape": round_bar("cylinder", *ends)}, can, can * (0.03 + 0.16) / 12),
        "pill": ({"shape": round_bar("capsule", *ends)}, can + caps, can * 0.19 / 12 + caps * (0.004 + 0.04 + 0.015)),
        "holed": ({"shape": {"difference": [brick, ball((1.05, 1.1, 1.2), 0.04)]}}, solid - hole, plain - hole * 64e-5),
        "halved": ({"shape": {"difference": [brick, box((-1e9, -1e9, -1e9), (1.05, 1e9, 1e9))]}}, solid / 2, plain / 2),
        "weighed": ({"shape": brick, "mass": 3, "material": {"model": "rigid"}}, 3, plain * 3 / solid),
        "given": ({"shape": brick, "mass": 3, "inertia": [1, 2, 2.5], "center_of_mass": [1, 1, 1.1]}, 3, 1),
        "ballast": ({"shape": brick, "regions": {"keel": half}}, 2 * solid, 2 * plain - 2 * solid * 0.05**2),
    }
    bodies = {name: {**body, "angular_velocity": [1, 0, 0]} for name, (body, _, _) in cases.items()}
    history = run(scene(bodies), "--steps", 1).history
    for name, (_, mass, inertia) in cases.items():
        tolerance = 3e-4 if name in ("holed", "halved", "ballast") else 1e-6
        assert history[f"{name}.mass"][0] == pytest.approx(mass, rel=tolerance), name
        assert history[f"{name}.angular_momentum.x"][0] == pytest.approx(inertia, rel=tolerance), name
    assert history["given.center.z"][0] == 1.1
    assert history["ballast.center.z"][0] == pytest.approx(1.15, abs=1e-5)


def test_round_shapes_roll_and_boxes_obey_coulomb():
    slope = np.radians(20)
    bodies = {
        "ball": {"shape": ball((0.5, 0.3, 0.1))},
        "can": {"shape": round_bar("cylinder", (0.5, 0.6, 0.1), (0.5, 0.9, 0.1))},
        "stays": {"shape": box((0.4, 1.2, 0), (0.7, 1.5, 0.1)), "friction": 1.02 * float(np.tan(slope))},
        "slides": {"shape": box((0.4, 1.8, 0), (0.7, 2.1, 0.1)), "friction": 0.2},
    }
    result = run(scene(bodies, gravity=[G * float(np.sin(slope)), 0, -G * float(np.cos(slope))]))
    downhill = G * np.sin(slope)
    expected = {"ball": 5 / 7 * downhill, "can": 2 / 3 * downhill, "slides": downhill - 0.2 * G * np.cos(slope)}
    for name, acceleration in {**expected, "stays": 0}.items():
        moved = np.diff(result.vector(f"{name}.center")[[0, -1]], axis=0)[0]
        assert moved == pytest.approx([acceleration / 2, 0, 0], abs=2e-4), name


def test_a_ball_rebounds_to_the_height_that_its_restitution_gives():
    bodies = {
        f"b{i}": {"shape": ball((1 + i, 1, 1.1)), "material": {**WOOD, "restitution": e}}
        for i, e in enumerate([0, 0.5, 1])
    }
    history = run(scene(bodies, end=2.5, every=0.005)).history
    after = history["time"] > 0.47
    for name, height in [("b0", 0), ("b1", 0.25), ("b2", 1)]:
        assert history[f"{name}.min.z"][after].max() == pytest.approx(height, abs=1e-3)
        assert history[f"{name}.min.z"].min() > -1e-4
    assert history["b1.kinetic_energy"][-1] < 1e-9


def test_collisions_keep_momentum_and_elastic_ones_keep_energy():
    elastic = {"material": {**WOOD, "restitution": 1}, "friction": 0}
    bodies = {
        "ball": {"shape": ball((1.5, 2.05, 2.03)), "velocity": [2, 0, 0], **elastic},
        "brick": {"shape": turned(box((1.9, 1.8, 1.9), (2.1, 2.2, 2.05)), (1, 2, 3), 25, (2, 2, 2)), **elastic},
        "pill": {
            "shape": round_bar("capsule", (2.6, 2, 1.8), (2.5, 2.1, 2.2), 0.05),
            "velocity": [-1, 0, 0],
            **elastic,
        },
    }
    result = run(scene(bodies, end=0.6, gravity=[0, 0, 0]))
    momentum = total(result, bodies, "momentum")
    spin = total(result, bodies, "angular_momentum") + sum(
        np.cross(result.vector(f"{name}.center"), result.vector(f"{name}.momentum")) for name in bodies
    )
    energy = sum(result.history[f"{name}.kinetic_energy"] for name in bodies)
    assert np.ptp(momentum, axis=0).max() < 1e-12 and np.ptp(spin, axis=0).max() < 1e-11
    assert energy[-1] == pytest.approx(energy[0], rel=2e-3)
    given = sum(result.vector(f"{name}.contact.brick.force").sum(axis=0) for name in ["ball", "pill"]) * 0.6 / 50
    assert given == pytest.approx(result.vector("brick.momentum")[-1], abs=1e-9) and np.linalg.norm(given) > 1


def test_shapes_come_to_rest_on_each_other_and_on_obstacles():
    """Crossed edges, flush faces, a thin sheet, a hollow mesh and a groove, each of which some method misses."""
    groove = [turned(box((2.3, 2.8, 0), (2.5, 3.2, 0.2)), (0, 1, 0), 45, (2.4, 3, 0.1))]
    groove.append({**groove[0], "translate": [0.2, 0, 0]})
    obstacles = {
        "sheet": {"shape": {"sheet": {"origin": [1.2, 0.2, 0.3], "u": [0.6, 0, 0], "v": [0, 0.6, 0], "cells": [1, 1]}}},
        "tray": {"shape": write_cuboid("tray.obj", (0.2, 1.2, 0.3), (0.8, 1.8, 0.5), faces=5)},
        "groove": {"shape": {"union": groove}},
        "rails": {"shape": {"union": [round_bar("capsule", (x, 1, 0.3), (x, 2, 0.3), 0.02) for x in (2.3, 2.7)]}},
    }
    resting = {  # the shape, and the height at which its lowest point ends
        "plank": (box((0.1, 0.45, 0), (0.9, 0.55, 0.05)), 0),
        "across": (box((0.45, 0.1, 0.1), (0.55, 0.9, 0.15)), 0.05),
        "can": (round_bar("cylinder", (0.5, 0.5, 0.2), (0.5, 0.5, 0.3), 0.04), 0.1),
        "fast": (turned(box((1.4, 0.4, 3), (1.6, 0.6, 3.02)), (0, 0, 1), 30, (1.5, 0.5, 3)), 0.3),
        "caught": (
            turned(write_cuboid("die.obj", (0.4, 1.4, 0.5), (0.5, 1.5, 0.6)), (1, 1, 0), 20, (0.5, 1.5, 0.5)),
            0.3,
        ),
        "wedged": (ball((2.5, 3, 0.4), 0.05), 0.1 + 0.1 * 2**0.5 - 0.1 + 0.05 * 2**0.5 - 0.05),
        "log": (round_bar("cylinder", (2.1, 1.5, 0.5), (2.9, 1.5, 0.5), 0.05), 0.32),
        "pipe": ({"difference": [box((3.2, 0.2, 0.1), (3.6, 0.6, 0.3)), ball((3.4, 0.4, 0.3), 0.15)]}, 0),
        "pea": (ball((3.4, 0.4, 0.5), 0.03), 0.05),
    }
    bodies = {name: {"shape": shape} for name, (shape, _) in resting.items()}
    history = run(scene(bodies, end=1.5, obstacles=obstacles)).history
    for name, (_, height) in resting.items():
        assert history[f"{name}.min.z"][-1] == pytest.approx(height, abs=3e-4), name
        assert history[f"{name}.kinetic_energy"][-1] < 1e-6 * history[f"{name}.mass"][-1], name
    assert history["sheet.force.z"][-1] == pytest.approx(-G * history["fast.mass"][-1], rel=1e-4)
    assert history["across.contact.plank.force.z"][-1] == pytest.approx(
        -G * (history["across.mass"][-1] + history["can.mass"][-1]), rel=1e-3
    )


def test_seams_overlaps_and_a_cradle():
    still = {"lock": ["x", "y", "z", "rx", "ry", "rz"], "friction": 0}
    elastic = {"material": {**WOOD, "restitution": 1}, "friction": 0}
    bodies = {
        "tiles": {
            "shape": box((0, 0, 0), (0.3, 1, 0.1)),
            "copies": {"count": [9, 1, 1], "offset": [0.3, 0, 0]},
            **still,
        },
        "fast": {"shape": box((0.1, 0.2, 0.1), (0.2, 0.3, 0.2)), "velocity": [2, 0, 0]},
        "slow": {"shape": box((0.18, 0.9, 0.1), (0.28, 1, 0.2)), "velocity": [0.05, 0, 0]},
        "under": {"shape": box((1, 2, 0), (1.1, 2.1, 0.1))},
        "sunk": {"shape": box((1, 2, 0.07), (1.1, 2.1, 0.17))},
        "cue": {"shape": ball((0.5, 3, 0.05), 0.05), "velocity": [1, 0, 0], **elastic},
        "row": {"shape": ball((0.7, 3, 0.05), 0.05), "copies": {"count": [2, 1, 1], "offset": [0.1, 0, 0]}, **elastic},
        "last": {"shape": ball((0.9, 3, 0.05), 0.05), **elastic},
    }
    history = run(scene(bodies)).history
    for name, speed in {"fast": 2, "slow": 0.05, "cue": 0, "row": 0, "last": 1}.items():
        assert history[f"{name}.momentum.x"][-1] / history[f"{name}.mass"][-1] == pytest.approx(speed, abs=1e-3), name
    assert history["sunk.min.z"][-1] == pytest.approx(0.1, abs=1e-4) and history["sunk.kinetic_energy"].max() < 1e-3


def test_joints_hold_and_do_not_damp():
    bodies = {
        "upper": {"shape": box((2, 1.98, 2.98), (2.5, 2.02, 3.02))},
        "lower": {"shape": box((2.5, 1.98, 2.98), (3, 2.02, 3.02))},
        "bob": {"shape": ball((3, 2.1, 3), 0.05)},
        "arm": {"shape": box((0.5, 0.5, 2), (1, 0.6, 2.1))},
        "flap": {"shape": turned(box((0.99, 3, 0), (1.01, 3.3, 0.4)), (0, 1, 0), 5, (1, 3, 0))},
    }
    joints = {
        "shoulder": {"type": "hinge", "bodies": ["upper", "walls"], "at": [2, 2, 3], "axis": [0, 1, 0]},
        "elbow": {"type": "hinge", "bodies": ["upper", "lower"], "at": [2.5, 2, 3], "axis": [0, 1, 0]},
        "weld": {"type": "fixed", "bodies": ["lower", "bob"]},
        "clamp": {"type": "fixed", "bodies": ["arm", "walls"], "at": [0.5, 0.55, 2.05]},
        "foot": {"type": "hinge", "bodies": ["flap", "walls"], "at": [1, 3, 0], "axis": [0, 1, 0]},
    }
    probes = {name: {"body": name[2:], "follow": [2.5, 2, 3]} for name in ["p_upper", "p_lower"]}
    result = run(scene(bodies, end=3, joints=joints, probes=probes))
    history, swinging = result.history, ["upper", "lower", "bob"]
    kinetic = sum(history[f"{name}.kinetic_energy"] for name in swinging)
    energy = kinetic + sum(G * history[f"{name}.mass"] * history[f"{name}.center.z"] for name in swinging)
    assert np.ptp(energy) < 0.01 * kinetic.max()
    assert result.vector("p_upper.displacement") == pytest.approx(result.vector("p_lower.displacement"), abs=1e-5)
    assert np.ptp(history["bob.center.y"]) < 1e-4
    assert history["bob.orientation.y"] == pytest.approx(history["lower.orientation.y"], abs=1e-4)
    weight = G * history["arm.mass"][0]
    assert result.vector("clamp.force")[-1] == pytest.approx([0, 0, -weight], abs=1e-6)
    assert result.vector("clamp.torque")[-1] == pytest.approx([0, weight / 4, 0], abs=1e-6)
    assert history["flap.max.z"][-1] == pytest.approx(0.02, abs=1e-3)  # it has fallen, and lies on the floor


def test_loads_forces_and_locks():
    def cube(i, **more):
        return {"shape": box((1, 0.4 * i + 0.2, 1), (1.1, 0.4 * i + 0.3, 1.1)), "mass": 2, **more}

    everything, face = box((0, 0, 0), (4, 4, 4)), box((0, 0, 0), (1, 4, 4))
    bodies = {
        "pushed": cube(0, loads={"a": {"inside": everything, "force": ["2*t", 0, 0]}}),
        "spun": cube(1, loads={"a": {"inside": everything, "torque": [0, 0, 0.01]}}),
        "pressed": cube(2, loads={"a": {"inside": face, "pressure": 100}}),
        "sheared": cube(3, lock=["x", "y", "z", "rx", "rz"], loads={"a": {"inside": face, "traction": [0, 0, 0.01]}}),
        "dragged": cube(4, velocity=[1, 0, 0], angular_velocity=[0, 0, 1]),
        "locked": cube(5, lock=["y", "rx", "rz"], velocity=[1, 1, 0], angular_velocity=[1, 2, 3]),
    }
    result = run(scene(bodies, gravity=[0, 0, 0], forces={"air": {"drag": 2, "bodies": ["dragged"]}}))
    for column, expected in {
        "pushed.momentum": [1, 0, 0],
        "spun.angular_momentum": [0, 0, 0.01],
        "pressed.momentum": [1, 0, 0],
        "sheared.angular_momentum": [0, 5e-6, 0],
        "dragged.momentum": [2 * np.exp(-2), 0, 0],
        "dragged.angular_velocity": [0, 0, np.exp(-2)],
        "locked.momentum": [2, 0, 0],
        "locked.angular_velocity": [0, 2, 0],
    }.items():
        assert result.vector(column)[-1] == pytest.approx(expected, abs=1e-3 * max(expected)), column
    assert result.history["locked.orientation.y"][-1] == pytest.approx(np.sin(1))


def test_moving_obstacles_and_lids_carry_bodies():
    table = {"shape": round_bar("cylinder", (2, 2, 0.5), (2, 2, 0.6), 1), "friction": 1}
    table["motion"] = {
        "translate": [0, 0, "0.5*t^2"],
        "rotate": {"center": [2, 2, 0], "axis": [0, 0, 1], "angle": "90*t^2"},
    }
    bodies = {
        "rider": {"shape": box((2.4, 1.9, 0.6), (2.6, 2.1, 0.7))},
        "parcel": {"shape": box((0.2, 0.2, 0), (0.4, 0.4, 0.1))},
    }
    result = run(scene(bodies, obstacles={"table": table}, boundary={"z_min": {"velocity": ["t", 0, 0]}}))
    assert result.vector("rider.center")[-1] == pytest.approx([2, 2.5, 1.15], abs=5e-3)
    assert result.history["table.force.z"][-1] == pytest.approx(-2 * (G + 1), rel=1e-2)
    assert result.vector("parcel.center")[-1] == pytest.approx([0.8, 0.3, 0.05], abs=1e-3)


def test_plane_problems_mirrors_and_open_faces():
    bodies = {
        "log": {"shape": round_bar("cylinder", (0.5, -1, 0.1), (0.5, 1, 0.1)), "lock": ["y", "rx", "rz"]},
        "slab": {"shape": box((0.4, 0, 0.3), (0.6, 0.05, 0.4)), "lock": ["x", "y", "rx", "ry", "rz"]},
        "half": {"shape": box((-0.1, 0, 0.1), (0.1, 0.05, 0.2))},
        "gone": {"shape": ball((0.9, 0.02, 0.5), 0.02), "velocity": [3, 1, 0]},
    }
    result = run(scene(bodies, size=(1, 0.05, 1), boundary={"y": "periodic", "x_min": "symmetry", "x_max": "open"}))
    history = result.history
    assert history["log.mass"][0] == pytest.approx(500 * np.pi * 0.01 * 0.05, rel=1e-4)
    assert history["slab.min.z"][-1] == pytest.approx(0.2, abs=1e-4)
    assert history["half.mass"][0] == pytest.approx(0.25) and history["half.min.z"][-1] == pytest.approx(0, abs=1e-4)
    assert (history["gone.count"][-1], history["gone.removed"][-1], len(result.frame("gone")["id"])) == (0, 1, 0)


def crowd():
    """Three kinds of copies fall on a hinged beam that spans all ranks, wrap around, and leave."""
    grid = {"count": [6, 3, 2], "offset": [0.3, 0.2, 0.12]}
    bodies = {
        "dice": {"shape": box((0.1, 0.02, 0.3), (0.18, 0.1, 0.38)), "copies": grid, "velocity": ["x", "z", -1]},
        "balls": {"shape": ball((0.2, 0.08, 0.6), 0.04), "copies": grid, "velocity": [1, 2, -2]},
        "cans": {
            "shape": round_bar("cylinder", (0.2, 0.1, 0.03), (0.25, 0.15, 0.03), 0.03),
            "copies": grid | {"count": [6, 3, 1]},
        },
        "beam": {"shape": box((0.1, 0.2, 0.15), (1.8, 0.4, 0.2))},
        "bob": {"shape": ball((1.85, 0.3, 0.2), 0.06)},
    }
    bodies["balls"]["material"] = {**WOOD, "restitution": 0.4}
    joints = {
        "pivot": {"type": "hinge", "bodies": ["beam", "walls"], "at": [1, 0.3, 0.15], "axis": [0, 1, 0]},
        "weld": {"type": "fixed", "bodies": ["beam", "bob"]},
    }
    boundary = {**ROUGH, "y": "periodic", "x_max": "open"}
    probes = {"p": {"body": "dice", "follow": [1, 0.3, 0.3]}}
    sections = {"joints": joints, "probes": probes, "checkpoint": {}, "parallel": {"rebalance_every": 50}}
    sections["solvers"] = {"rigid": {"iterations": 8}}  # few messages, for ranks that share cores
    return scene(bodies, end=0.4, size=(1.95, 0.6, 1), boundary=boundary, **sections)


@pytest.mark.sanitized
def test_ranks_give_the_same_bits_at_the_start():
    assert_same_bits(
        *(run(crowd(), settings={"time.end": 0.1, "output.history_every": 0.05}, ranks=ranks) for ranks in (1, 3))
    )


def test_ranks_and_resumes_give_the_same_bits():
    whole = run(crowd())
    assert whole.history["balls.removed"][-1] > 0 and whole.history["dice.contact.beam.force.peak"].max() > 0
    run(crowd(), "--steps", whole.summary["steps"] * 3 // 4, ranks=2, folder="parts")
    parts = run(crowd(), "--resume", settings={"output.fields": ["displacement", "copy"]}, ranks=7, folder="parts")
    assert_same_bits(whole, parts)


def test_frames_hold_the_moved_surface_and_no_rank_holds_all():
    dice = {"shape": box((0.1, 0.1, 0.1), (0.2, 0.2, 0.2)), "copies": {"count": [10, 10, 2], "offset": [0.3, 0.3, 0.3]}}
    wanted = scene({"dice": {**dice, "angular_velocity": [0, 0, 5]}}, end=0.1, gravity=[0, 0, 0])
    assert "dice: 200 solids (rigid)" in panta("check", scene_file(wanted)).stdout
    result = run(wanted, settings={"output.fields": ["rank", "copy", "displacement"]}, ranks=2)
    first, last = result.frame("dice", 0), result.frame("dice")
    assert np.bincount(last["rank"]).min() > 0.3 * 200 * 8 and np.array_equal(last["copy"], np.repeat(range(200), 8))
    assert last["position"] - first["position"] == pytest.approx(last["displacement"], abs=1e-12)
    assert np.linalg.norm(last["displacement"], axis=1) == pytest.approx(0.1 * 2**0.5 * np.sin(0.25))
    with h5py.File(result.folder / result.series("dice")[-1]["name"]) as file:
        corners = file["VTKHDF/Points"][...][file["VTKHDF/Connectivity"][...].reshape(-1, 3)]
    assert np.linalg.det(corners).sum() / 6 == pytest.approx(200 * 1e-3)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"bodies.a.material": {"model": "rigid"}}, "has no density"),
        ({"bodies.a.shape": {"plane": {"point": [0, 0, 1], "normal": [0, 0, 1]}}}, "finite shape"),
        ({"bodies.a.inertia": [1, 1, 1, 2, 0, 0]}, "not positive"),
        ({"bodies.a.copies": {"count": [2, 1, 1], "offset": [0, 1, 0]}}, "in one place"),
        ({"bodies.a.copies": {"count": [9, 1, 1], "offset": [1, 0, 0]}}, "through the wall x_max"),
        ({"joints": {"j": {"type": "hinge", "bodies": ["a", "walls"], "at": [1, 1, 1]}}}, 'lacks "axis"'),
        ({"bodies.a.loads": {"l": {"inside": ball((3, 3, 3)), "force": [1, 0, 0]}}}, "holds nothing"),
    ],
)
def test_bad_input_is_refused(settings, words):
    assert words in refusal(scene({"a": {"shape": ball((1, 1, 1))}}), settings=settings)


def test_validation_cases_pass():
    assert "7 passed, 0 failed" in panta("verify", "tumbling_brick", "rolling_ball", "rigid_pendulum").stdout


def test_a_stack_stands_in_a_side_force_below_its_limit():
    stack = run(ROOT / "jobs/validation/box_stack.yaml", settings={"parameters.breeze": 0.08})
    assert np.abs(stack.vector("top.displacement")).max() < 5e-4


def test_solids_displace_particles_wherever_they_are_listed():
    dice = {"shape": box((0.1, 0.1, 0.1), (0.2, 0.2, 0.2)), "copies": {"count": [2, 1, 3], "offset": [0.2, 0, 0.2]}}
    wanted = scene({"dice": dice}, solvers={"sph": {"spacing": 0.02}})
    wanted["bodies"] = {
        "water": {"solver": "sph", "shape": box((0, 0, 0), (0.6, 0.4, 0.4)), "material": WATER}
    } | wanted["bodies"]
    assert "11500 particles (sph), 500 more displaced" in panta("check", scene_file(wanted)).stdout
