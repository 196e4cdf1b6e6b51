import os
import shlex
import subprocess

import numpy as np
import pytest

IMAGE = np.random.default_rng(1).integers(0, 256, (12, 16, 3), dtype=np.uint8)


def failure(*arguments, **tolerances):
    from tensorloupe import assert_close
    try:
        assert_close(*arguments, **tolerances)
    except AssertionError as error:
        return str(error)
    return None


def test_it_names_the_relation_and_leaves_an_experiment():
    message = failure(IMAGE, IMAGE[..., ::-1] / np.float32(255))
    assert "b is a with its channels reversed, then divided by 255." in message
    experiment = shlex.split(message.splitlines()[-1])[-1]
    assert subprocess.run([os.environ["TENSORLOUPE"], "run", experiment]).returncode == 0


def test_unrelated_data_gets_no_relation():
    assert "No known relation" in failure(IMAGE, np.random.default_rng(2).random(IMAGE.shape))


def test_without_the_program_it_still_fails(monkeypatch):
    monkeypatch.setenv("TENSORLOUPE", "/no/such/program")
    assert failure([1, 2], [1, 5]).startswith("1 of 2 elements differ, by at most 3. At [1], a is 2 and b is 5.")


@pytest.mark.parametrize("a, b, tolerances, agree", [
    ([np.nan, np.inf], [np.nan, np.inf], {}, True),
    ([np.nan], [0.0], {"atol": np.inf}, False),
    ([1.0], [np.inf], {"rtol": 1}, False),
    (np.uint8([0]), np.uint8([255]), {"atol": 2}, False),
    ([2**62], [2**62 + 1], {}, False),
    ([1.0], [1.00000001], {}, False),
    ([1.0], [1.1], {"atol": 0.11}, True),
    ([100], [101], {"rtol": 0.01}, True),
    ([[1, 2]], [1, 2], {}, False),
    (3, 4, {}, False),
])
def test_what_counts_as_close(a, b, tolerances, agree):
    assert (failure(a, b, **tolerances) is None) == agree
