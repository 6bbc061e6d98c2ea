import cubrick
import numpy as np
import pytest
from numpy.testing import assert_array_equal

ORIGINS = [(0, 0, 0), (66, 1, 2), (3, 4, 5)]


def boxes():
    return [np.s_[z : z + 2, y : y + 3, x : x + 4] for x, y, z in ORIGINS]


def test_a_stack_with_ghosts_goes_into_a_volume(device, put):
    stack = np.random.default_rng(1).integers(1, 99, (3, 4, 5, 6), "int16")
    volume = cubrick.Volume(expected := np.zeros((7, 7, 200), "int16")).to(device)
    version = volume.version
    cubrick.BrickBatch(put(stack), ORIGINS, ghosts=1).copy_to(volume)
    for box, brick in zip(boxes(), stack, strict=True):
        expected[box] = brick[1:-1, 1:-1, 1:-1]
    assert [origin for origin, _ in volume.changed_since(version)] == [(0, 0, 0), (64, 0, 0)]
    assert_array_equal(volume, expected)


def test_bricks_are_filled_again_and_again(device):
    volume = cubrick.Volume(values := np.random.default_rng(2).random((7, 7, 70))).to(device)
    bricks = [np.zeros((2, 3, 4)) for _ in ORIGINS]
    batch = cubrick.BrickBatch(bricks, ORIGINS)
    for step in range(2):
        batch.copy_from(volume)
        assert_array_equal(bricks, [values[box] + step for box in boxes()])
        volume.add(1)


@pytest.mark.parametrize("order", "CF")
def test_a_bare_array_is_indexed_z_y_x_in_any_order(order):
    values, stack = np.asarray(np.random.default_rng(3).random((7, 7, 70)), order=order), np.zeros((3, 2, 3, 4))
    (batch := cubrick.BrickBatch(stack, ORIGINS)).copy_from(values)
    assert_array_equal(stack, [values[box] for box in boxes()])
    batch.copy_to(blank := np.zeros_like(values))
    assert_array_equal(stack, [blank[box] for box in boxes()])
    cubrick.BrickBatch(stack[:0], np.zeros((0, 3))).copy_to(blank)


@pytest.mark.parametrize(
    ("bricks", "origins", "cause"),
    [
        (np.zeros((2, 2, 2)), [(0, 0, 0)], "4 axes"),
        ([], [], "4 axes"),
        (np.zeros((2, 2, 2, 2)), [(0, 0, 0)], r"\(2, 3\)"),
        (np.zeros((1, 2, 2, 2)), [(0.5, 0, 0)], "whole"),
        (np.zeros((1, 2, 2, 2), order="F"), [(0, 0, 0)], "dense"),
        (np.zeros((1, 2, 2, 2), "int64"), [(0, 0, 0)], "one type"),
        (np.zeros((1, 2, 2, 2), "float32"), [(0, 0, 0)], "stores float64"),
        (np.zeros((1, 2, 2, 2)), [(3, 0, 0)], "box"),
        (np.frombuffer(bytes(64)).reshape(1, 2, 2, 2), [(0, 0, 0)], "read-only"),
    ],
)
def test_what_cannot_be_copied_is_refused(bricks, origins, cause):
    with pytest.raises(ValueError, match=cause):
        cubrick.BrickBatch(bricks, origins).copy_from(cubrick.Volume(np.ones((4, 4, 4))))
