import cubrick
import numpy as np
import pytest
from numpy.testing import assert_array_equal


@pytest.mark.parametrize(
    ("key", "value"), [("int32", "float32"), ("uint64", "int32"), ("uint32", "float64"), ("int64", "uint64")]
)
def test_it_agrees_with_a_dict(device, key, value):
    generator = np.random.default_rng(3)
    pool = np.array([0, np.iinfo(key).max, np.iinfo(key).min, *range(1, 500)], key)
    table, expected = cubrick.HashMap(key, value, device=device), {}
    for size in generator.integers(0, 300, 30):
        keys, values = generator.choice(pool, size), generator.integers(0, 99, size)
        assert table.insert(keys, values) == len(set(keys.tolist()) - set(expected))
        expected.update(zip(keys.tolist(), values.tolist(), strict=True))
        gone = keys[::3]
        assert table.erase(gone) == sum(expected.pop(k, None) is not None for k in gone.tolist())
        values, found = table.find(pool)
        assert_array_equal(found, [k in expected for k in pool.tolist()])
        assert_array_equal(values, [expected.get(k, 0) for k in pool.tolist()])
        assert (len(table), values.dtype) == (len(expected), value)
    assert dict(zip(*(np.asarray(column).tolist() for column in table.items()), strict=True)) == expected


def test_it_lives_where_its_keys_are(put):
    table = cubrick.HashMap("int32", "float32")
    keys = put(np.arange(12, dtype="int32").reshape(3, 4))
    table.insert(keys.T, keys.T * 0.5)
    values, found = table.find(keys + 1)
    assert type(values) is type(found) is type(keys)
    assert (values[0].tolist(), found[2].tolist()) == ([0.5, 1, 1.5, 2], [True, True, True, False])


def test_no_integer_is_changed_on_its_way_in():
    table = cubrick.HashMap(np.uint64, np.int32)
    table.insert([2**64 - 1, 2**63 + 1, 1], [1, 2, 3])
    assert table.find([2**63 + 1, 2**63])[1].tolist() == [True, False]
    for keys, values in [([-1], [1]), ([1.5], [1]), ([np.nan], [1]), ([1], np.array([2**31])), ([1, 2], [1])]:
        with pytest.raises(ValueError):
            table.insert(keys, values)
    assert len(table) == 3
    with pytest.raises(ValueError, match="float32"):
        cubrick.HashMap("float32", "int32")


def test_one_maps_items_go_into_a_map_of_wider_types(device):
    narrow, wide = cubrick.HashMap("uint32", "int32", device=device), cubrick.HashMap("int64", "int64", device=device)
    narrow.insert([1, 2**32 - 1], [-5, 6])
    wide.insert(*narrow.items())
    assert wide.find([2**32 - 1, 1])[0].tolist() == [6, -5]


def test_it_obeys_ctrl_c_and_keeps_what_is_done(interrupted):
    table, keys = cubrick.HashMap("int32", "int32"), np.zeros(2**28, "int32")
    keys[-1] = 1
    interrupted(lambda: table.insert(keys, keys))
    assert len(table) == 1
