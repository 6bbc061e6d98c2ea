import itertools

import cubrick
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

CUBE = np.array(list(itertools.product([-1, 1], repeat=3)), float)


def box(low, high):
    return np.vstack([np.eye(len(low)), -np.eye(len(low))]), np.concatenate([high, np.negative(low)])


def slide(start, end):
    return [[[*start, 0, 0, 0, 1], [*end, 0, 0, 0, 1]]]


@pytest.mark.parametrize("dimension", [2, 3, 7])
def test_points_are_located_as_numpy_would(device, tmp_path, dimension):
    generator = np.random.default_rng(dimension)
    regions = [(generator.normal(size=(9, dimension)), generator.random(9)) for _ in range(40)]
    cubrick.CertSet(regions).save(tmp_path / "a.yaml")
    certs = cubrick.CertSet(tmp_path / "a.yaml", device=device)
    points = np.asfortranarray(generator.normal(size=(300_000, dimension)).astype("float32"))
    inside = np.array([(points @ A.T <= b).all(axis=1) for A, b in regions])
    assert_array_equal(certs.locate(points).region, np.where(inside.any(axis=0), inside.argmax(axis=0), -1))
    assert_array_equal(certs[-1].A, regions[-1][0])
    assert len(certs.locate([]).margin) == 0


def test_motions_and_segments(device, put):
    certs = cubrick.CertSet([box([0, 0, 0], [4, 4, 4])], device=device)
    verdict = certs.certify(cubrick.Body(CUBE), put(np.array(slide([2, 2, 2], [6, 2, 2]), "float32")))
    assert (verdict.certified.tolist(), verdict.face.tolist()) == ([False], [0])
    assert_allclose(verdict.reach.tolist(), 0.25, atol=1e-4)
    certs.insert(*box([1, 0, 0], [8, 4, 4]))
    assert certs.certify(cubrick.Body([[0, 0, 0]], radius=1), slide([2, 2, 2], [6, 2, 2])).certified.all()
    certs.erase([False, True])
    assert_allclose(certs.cover([[[1, 1, 1], [7, 1, 1]]], clearance=0.5).reach, 2.5 / 6)
    with pytest.raises(ValueError, match=r"\(n, 2, 3\)"):
        certs.cover(np.zeros((1, 3, 2)))
    with pytest.raises(ValueError, match=r"\(n, 3\)"):
        certs.locate(np.zeros((3, 2)))


def test_points_may_be_a_frameworks_in_any_layout(device, put):
    certs = cubrick.CertSet([box([0, 0, 0], [4, 4, 4])], device=device)
    points = np.array([[1.0, 2, 3], [5, 1, 1], [2, 2, 2]])
    for given in [put(points), put(points.T.copy()).T]:
        assert certs.locate(given).margin.tolist() == [1, 0, 2]
    assert certs.locate(put(points[2])).margin.tolist() == [2]


def test_grown_regions_avoid_their_obstacles(device, ball):
    points = np.random.default_rng(1).uniform(0, 23, (5000, 3))
    held = cubrick.Obstacles(ball, level=0, device=device).grow(30).locate(points).region >= 0
    assert held.mean() > 0.5
    assert np.linalg.norm(points[held] - [10.3, 15.3, 20.3], axis=1).min() > 7.1
    certs = cubrick.Obstacles(parts=[CUBE], device=device).grow([[0, 0, 0], [3, 0, 0]])
    assert (len(certs), certs.blocked, certs.locate([[1.1, 0, 0], [0.9, 0, 0]]).region.tolist()) == (1, [0], [0, -1])


def test_live_regions_give_way_to_new_voxels(device):
    live = cubrick.publish("room", np.zeros((20, 20, 20), "uint8"), device=device)
    reader = cubrick.attach("room")
    certs = cubrick.LiveCertSet(reader.snapshot())
    assert certs.grow([[5, 5, 5], [15, 15, 15]], reach=3) == []
    with live.edit() as volume:
        volume[15, 15, 16] = 1
    assert certs.update(reader.snapshot()) == [1]
    assert certs.cover([[[5, 5, 5], [6, 6, 6]]]).version.tolist() == [2]


def test_regions_avoid_a_cylinder(device):
    certs = cubrick.Obstacles(cylinders=[[0, 0, -1, 0, 0, 1, 1]], device=device).grow([[0.9, 0.9, 0], [0.6, 0.6, 0]])
    assert (certs.blocked, certs.locate([[0.75, 0.75, 0], [0.7, 0.7, 0]]).region.tolist()) == ([1], [0, -1])


def test_queries_and_seeds_come_from_tables(device, tmp_path):
    certs = cubrick.CertSet([box([0, 0, 0], [4, 4, 4])], device=device)
    (points := tmp_path / "a b.CSV").write_bytes(b"\xef\xbb\xbfx;y;z\r\n2;2;2\r\n\r\n0;0;-0.5\r\n")
    assert certs.locate(points).region.tolist() == [0, -1]
    assert cubrick.Obstacles(parts=[CUBE], device=device).grow(str(points)).blocked == [1]
    np.savetxt(table := tmp_path / "a.txt", [[1, 1, 1, 7, 1, 1]])
    assert_allclose(certs.cover(table).reach, 0.5)
    with pytest.raises(OSError, match="a.txt"):
        certs.certify(cubrick.Body(CUBE), table)
    np.savetxt(table, np.reshape(slide([2, 2, 2], [6, 2, 2]), (1, 14)))
    assert_allclose(certs.certify(cubrick.Body(CUBE), table).reach, 0.25, atol=1e-4)


def test_growing_obeys_ctrl_c(ball, interrupted):
    obstacles = cubrick.Obstacles(ball, level=0)
    interrupted(lambda: obstacles.grow(np.ones((2_000_000, 3))))
