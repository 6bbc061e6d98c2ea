import subprocess
import sys

import cubrick
import pytest
from numpy.testing import assert_array_equal


def test_another_process_writes_a_brick_through_its_handle(device, ball):
    if device == "cpu":
        with pytest.raises(ValueError, match="GPU"):
            cubrick.export_brick(ball, device=device)
        with pytest.raises(ValueError, match="64 bytes"):
            cubrick.import_brick(b"short", ball.shape, "float32", device=device)
        return
    brick, handle = cubrick.export_brick(ball)
    code = f"import cubrick; cubrick.import_brick({handle!r}, (23, 30, 40), 'float32', offset=4800).add(1)"
    subprocess.run([sys.executable, "-c", code], check=True)
    ball[1:] += 1
    assert_array_equal(brick, ball)
