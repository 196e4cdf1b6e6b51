import os
import time
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.filterwarnings("ignore:tensorloupe.show")


@pytest.fixture
def show():
    from tensorloupe import show
    return show


def shown():
    return sorted(path.name for path in Path("inbox").iterdir() if path.name not in (".window", ".starting"))


def test_the_newest_wins_in_a_private_folder(show):
    for frame in range(5):
        show(np.full((2, 3), frame, np.int16), name="frame")
    assert shown() == ["frame.npy"]
    assert np.load("inbox/frame.npy").tolist() == [[4] * 3] * 2
    assert os.stat("inbox").st_mode & 0o777 == 0o700


def test_numbered_names_do_not_pile_up(show):
    for frame in range(100):
        show([frame], name=f"frame {frame:03}")
    assert shown() == [f"frame {frame:03}.npy" for frame in range(68, 100)]


def test_each_line_has_its_own_name(show):
    for _ in range(2):
        show([1])
        show([2])
    assert len(shown()) == 2 and shown()[0].startswith("test_show line ")


@pytest.mark.parametrize("name", ["../out", "/etc/x", "..", ".hidden", "a\0b", "", "é" * 300, "a.npz"])
def test_a_name_stays_inside(show, name):
    show([1], name=name)
    assert len(shown()) == 1 and shown()[0].endswith(".npy") and not shown()[0].startswith(".")
    assert os.listdir() == ["inbox"]


def test_boxes_go_with_their_image(show):
    image = np.arange(24, dtype=np.uint8).reshape(2, 4, 3)
    show(image, name="a")
    show(image, name="a", boxes=[[0, 0, 2, 1, 0.5, 7]], bgr=True)
    assert shown() == ["a.npz"]
    saved = np.load("inbox/a.npz")
    assert np.array_equal(saved["image"], image[..., ::-1])
    assert [saved[key].tolist() for key in ("boxes", "scores", "classes")] == [[[0, 0, 2, 1]], [0.5], [7]]
    with pytest.raises(ValueError, match="1 boxes and 2 scores"):
        show(image, boxes=[[0, 0, 2, 1]], scores=[1, 2])


def test_a_grey_image_has_no_channels_to_reverse(show):
    grey = np.arange(24, dtype=np.uint8).reshape(4, 6)
    show(grey, name="a", bgr=True)
    assert np.array_equal(np.load("inbox/a.npy"), grey)


def test_nothing_is_pickled(show):
    with pytest.raises(TypeError, match="arrays of numbers"):
        show(np.array([{}]))


def test_a_folder_that_others_can_write_is_refused(run_script):
    os.mkdir("inbox")
    os.chmod("inbox", 0o777)
    done = run_script("import tensorloupe; tensorloupe.show([1])")
    assert (done.returncode, shown()) == (0, [])
    assert "not a private folder" in done.stderr


@pytest.mark.parametrize("display, reason", [("", "no display"), (":0", "not found")])
def test_with_no_window_it_warns_once_and_returns(run_script, monkeypatch, display, reason):
    monkeypatch.setenv("DISPLAY", display)
    monkeypatch.setenv("TENSORLOUPE", "/no/such/program")
    monkeypatch.setenv("PYTHONWARNINGS", "error::RuntimeWarning")
    done = run_script("import tensorloupe\nfor i in range(9): tensorloupe.show([i], name=str(i))\nprint('done')")
    assert (done.returncode, done.stdout, done.stderr.count(reason)) == (0, "done\n", 1)


def test_two_scripts_start_one_window(run_script, monkeypatch):
    program = Path("window").resolve()
    program.write_text('#!/bin/sh\necho started >>starts\nwhile [ ! -e stop ] && [ -e starts ]; do sleep 0.05; done\n')
    program.chmod(0o755)
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setenv("TENSORLOUPE", str(program))
    try:
        errors = [run_script("import tensorloupe\nfor i in range(9): tensorloupe.show([i])").stderr for _ in range(2)]
        while not Path("starts").exists() and errors == ["", ""]:
            time.sleep(0.01)
    finally:
        Path("stop").touch()
    assert (errors, Path("starts").read_text()) == (["", ""], "started\n")
