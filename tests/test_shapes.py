"""Shapes and mesh files, judged by the volume and the place of what they seed."""

import base64
import json
import struct
from pathlib import Path

import numpy as np
import pytest
from driver import RUBBER, box, mpm_scene, refusal, run

CORNERS = np.array([(x, y, z) for z in (0.2, 0.5) for y in (0.2, 0.6) for x in (0.2, 0.7)])
QUADS = [(0, 2, 3, 1), (4, 5, 7, 6), (0, 1, 5, 4), (2, 6, 7, 3), (0, 4, 6, 2), (1, 3, 7, 5)]
TRIANGLES = [triangle for a, b, c, d in QUADS for triangle in ((a, b, c), (a, c, d))]
BALL = {"sphere": {"center": [0.5, 0.5, 0.5], "radius": 0.3}}
BALL_VOLUME = 4 / 3 * np.pi * 0.3**3
LOWER_HALF = {"plane": {"point": [0, 0, 0.5], "normal": [0, 0, 2]}}


def seeded(shape, **sections):
    result = run(
        mpm_scene({"a": {"shape": shape, "material": RUBBER}}, cell=0.04, checkpoint=False, **sections), "--steps", 0
    )
    return result.history["a.mass"][0] / 1000, result.vector("a.center")[0]


@pytest.mark.parametrize(
    ("shape", "volume", "center"),
    [
        (BALL, BALL_VOLUME, [0.5] * 3),
        (
            {"cylinder": {"from": [0.3, 0.3, 0.3], "to": [0.7, 0.7, 0.5], "radius": 0.15}},
            np.pi * 0.15**2 * 0.6,
            [0.5, 0.5, 0.4],
        ),
        (
            {"capsule": {"from": [0.3, 0.3, 0.3], "to": [0.7, 0.7, 0.5], "radius": 0.15}},
            np.pi * 0.15**2 * 0.8,
            [0.5, 0.5, 0.4],
        ),
        (box([-1, -1, -1], [0.2, 0.4, 0.1]), 0.008, [0.1, 0.2, 0.05]),
        ({"intersection": [BALL, LOWER_HALF]}, BALL_VOLUME / 2, [0.5, 0.5, 0.5 - 0.9 / 8]),
        ({"difference": [BALL, LOWER_HALF]}, BALL_VOLUME / 2, [0.5, 0.5, 0.5 + 0.9 / 8]),
        ({"union": [box([0, 0, 0], [0.21, 0.2, 0.2]), box([0.21, 0, 0], [0.4, 0.2, 0.2])]}, 0.016, [0.2, 0.1, 0.1]),
        (
            {
                **box([0, 0, 0], [200, 100, 100]),
                "translate": [0.6, 0, 0],
                "rotate": {"axis": [0, 0, 1], "angle": 90},
                "scale": 0.002,
            },
            0.016,
            [0.5, 0.2, 0.1],
        ),
    ],
)
def test_solid_shapes(shape, volume, center):
    found_volume, found_center = seeded(shape)
    assert found_volume == pytest.approx(volume, rel=0.015)
    assert found_center == pytest.approx(center, abs=2e-3)


def obj(triangles, corners=CORNERS):
    return "".join(f"v {x} {y} {z}\n" for x, y, z in corners) + "".join(
        f"f {a + 1} {b + 1} {c + 1}\n" for a, b, c in triangles
    )


def gltf():
    data = (CORNERS - [0.1, 0, 0]).astype("<f4").tobytes() + np.array(TRIANGLES, "<u2").tobytes()
    return json.dumps(
        {
            "asset": {"version": "2.0"},
            "scene": 0,
            "scenes": [{"nodes": [0]}],
            "nodes": [{"mesh": 0, "translation": [0.1, 0, 0]}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
            "buffers": [
                {
                    "byteLength": len(data),
                    "uri": "data:application/octet-stream;base64," + base64.b64encode(data).decode(),
                }
            ],
            "bufferViews": [{"buffer": 0, "byteLength": 96}, {"buffer": 0, "byteOffset": 96, "byteLength": 72}],
            "accessors": [
                {"bufferView": 0, "componentType": 5126, "count": 8, "type": "VEC3"},
                {"bufferView": 1, "componentType": 5123, "count": 36, "type": "SCALAR"},
            ],
        }
    )


def facet(triangle):
    return (
        "facet normal 0 0 0\nouter loop\n"
        + "".join("vertex {} {} {}\n".format(*CORNERS[i]) for i in triangle)
        + "endloop\nendfacet\n"
    )


FILES = {
    "plain.obj": obj(TRIANGLES),
    "inside out.obj": obj([t[::-1] for t in TRIANGLES]),
    "flipped.OBJ": obj([t[::-1] if i % 3 == 0 else t for i, t in enumerate(TRIANGLES)]),
    "holed.obj": obj(TRIANGLES[1:]),
    "text.stl": "solid a\n" + "".join(map(facet, TRIANGLES)) + "endsolid a\n",
    "binary.stl": b"solid".ljust(80)
    + struct.pack("<I", 12)
    + b"".join(struct.pack("<12fH", 0, 0, 0, *CORNERS[list(t)].ravel(), 0) for t in TRIANGLES),
    "quads.ply": "ply\nformat ascii 1.0\nelement vertex 8\nproperty float x\nproperty float y\nproperty float z\n"
    "element face 6\nproperty list uchar int vertex_indices\nend_header\n"
    + "".join("{} {} {}\n".format(*c) for c in CORNERS)
    + "".join("4 {} {} {} {}\n".format(*q) for q in QUADS),
    "moved.gltf": gltf(),
}


@pytest.mark.parametrize("name", FILES)
def test_mesh_files(name):
    content = FILES[name]
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    volume, center = seeded({"mesh": {"file": name}})
    assert volume == pytest.approx(0.06, rel=0.04 if name == "holed.obj" else 1e-9)
    assert center == pytest.approx([0.45, 0.4, 0.35], abs=5e-3)


def test_a_cavity_stays_empty():
    inner = (CORNERS - CORNERS.mean(axis=0)) * [0.2, 0.5, 1 / 3] + CORNERS.mean(axis=0)
    Path("shell.obj").write_text(obj(TRIANGLES + [(c + 8, b + 8, a + 8) for a, b, c in TRIANGLES], [*CORNERS, *inner]))
    assert seeded({"mesh": {"file": "shell.obj"}})[0] == pytest.approx(0.06 - 0.002)


def test_map_coordinates_keep_their_digits():
    Path("far.obj").write_text(obj(TRIANGLES, CORNERS + [500000, 4000000, 0]))
    assert seeded({"mesh": {"file": "far.obj"}, "translate": [-500000, -4000000, 0]})[0] == pytest.approx(0.06)


def test_obstacles_and_earlier_bodies_displace_seeds():
    bodies = {
        "a": {"shape": box([0, 0, 0], [0.2, 0.2, 0.2]), "material": RUBBER},
        "b": {"shape": box([0, 0, 0], [0.4, 0.2, 0.2]), "material": RUBBER},
    }
    history = run(
        mpm_scene(bodies, cell=0.04, obstacles={"o": {"shape": box([0.3, 0, 0], [1, 1, 1])}}), "--steps", 0
    ).history
    assert [history[column][0] for column in ["a.count", "a.displaced", "b.count", "b.displaced"]] == [
        1000,
        0,
        500,
        1500,
    ]


@pytest.mark.sanitized
@pytest.mark.parametrize("name", ["plain.obj", "text.stl", "binary.stl", "moved.gltf"])
def test_a_file_cut_short_is_refused(name):
    content = FILES[name]
    Path(name).write_bytes(
        (content if isinstance(content, bytes) else content.encode())[:-50][: 105 if name == "plain.obj" else None]
    )
    assert name in refusal(mpm_scene({"a": {"shape": {"mesh": {"file": name}}, "material": RUBBER}}))


@pytest.mark.parametrize(
    "text",
    [
        "0.2,0.3,0.5\n0.6,0.7,0.5\n",
        "Nozzles\r\n\r\nid;Y (m);X (m);Z (m)\r\nfirst;0,3;0,2;0,5\r\n;;;\r\n2;0,7;0,6;0,5\r\n",
    ],
)
def test_point_lists(text):
    Path("points.csv").write_text(text)
    tap = {"body": "a", "shape": {"points": {"file": "points.csv"}}, "velocity": [0, 0, -1]}
    points = run(mpm_scene({"a": {"material": RUBBER}}, end=0.01, emitters={"tap": tap})).frame("a")["position"]
    assert points[:, :2] == pytest.approx(np.array([[0.2, 0.3], [0.6, 0.7]]), abs=1e-6)


@pytest.mark.parametrize(
    "text", ["x,y,z\nn/a,0.3,0.5\n0.6,0.7,0.5\n", "#REF!,0.3,0.5\n0.6,0.7,0.5\n", "0.2,0.3\n", "0,2,0,3,0,5\n"]
)
def test_a_spoiled_row_of_points_is_no_title(text):
    Path("points.csv").write_text(text)
    tap = {"body": "a", "shape": {"points": {"file": "points.csv"}}, "velocity": [0, 0, -1]}
    assert "points.csv:" in refusal(mpm_scene({"a": {"material": RUBBER}}, emitters={"tap": tap}))


@pytest.mark.parametrize(
    "parts",
    [
        [BALL, {"cylinder": {"from": [0.5, 0.5, -1e30], "to": [0.5, 0.5, 1e12], "radius": 0.1}}],
        [box([1e15, 0, 0], [1e15 + 1, 1, 1]), {"sphere": {"center": [1e15, 0, 0], "radius": 0.8}}],
    ],
)
def test_outlining_a_boolean_ends_when_rounding_swamps_it(parts):
    volume, _ = seeded(box([0, 0, 0], [0.2, 0.2, 0.2]), obstacles={"b": {"shape": {"difference": parts}}})
    assert volume == pytest.approx(0.008)
