import json
import os
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture
def capture(run_script):
    pixels = np.random.default_rng(1).integers(0, 256, (320, 320, 3), dtype=np.uint8)
    Path("photo.ppm").write_bytes(b"P6\n320 320\n255\n" + pixels.tobytes())
    return lambda text: run_script(text, os.environ["TENSORLOUPE"], "capture", "-o", "got.loupe.json", "--")


def steps():
    return {step["name"]: step for step in json.loads(Path("got.loupe.json").read_text())["steps"]}


def verdicts(done):
    return [line.split(None, 2) for line in done.stderr.splitlines() if line.startswith("  script.py")]


def test_calls_become_wired_steps_with_their_lines(capture):
    done = capture("""
        import cv2, sys
        image = cv2.imread("photo.ppm")
        cv2.dilate(image, None, dst=image)
        cv2.dnn.NMSBoxes([[0, 0, 9, 9], [0, 0, 9, 8]], [0.9, 0.8], 0.1, 0.5)
        print("out")
        sys.exit(5)
    """)
    assert (done.returncode, done.stdout) == (5, "out\n")
    assert verdicts(done) == [["script.py:2", "imread", "reproduced"], ["script.py:3", "dilate", "reproduced"],
                              ["script.py:4", "NMSBoxes", "differs: it is int64 1, expected int64 2"]]
    assert (steps()["dilate"]["inputs"]["x"], steps()["dilate"]["like"]) == ("imread", "opencv")


def test_a_crash_keeps_the_first_calls_of_a_loop(capture):
    done = capture("""
        import cv2, numpy, os
        for i in range(50):
            cv2.dilate(numpy.eye(4) * i, None)
        cv2.resize(numpy.eye(4), (2, 2), interpolation=4)
        os.kill(os.getpid(), 9)
    """)
    assert (done.returncode, list(steps())) == (128 + 9, ["dilate", "dilate2", "dilate3"])
    assert "only the first 3 calls" in done.stderr and "cv2.resize at script.py:4 is not a step" in done.stderr


@pytest.mark.parametrize("order, story", [("::-1", "value for value"), (":", "Your code feeds BGR")])
def test_it_says_how_the_photo_was_fed(capture, root, order, story):
    done = capture(f"""
        import cv2, onnxruntime
        fed = cv2.imread("photo.ppm")[..., {order}].transpose(2, 0, 1)[None].astype("float32") / 255
        onnxruntime.InferenceSession("{root}/datasets/coin-detector.onnx").run(["output0"], {{"images": fed}})
    """)
    assert "The tensor fed at script.py:3 is photo.ppm as" in done.stderr and story in done.stderr
    assert steps()["network"]["attrs"] == {"inputs": ["images"], "outputs": ["output0"]}


def test_it_loads_nothing_that_the_script_does_not(capture):
    loaded = "import sys; print(sorted({'numpy', 'cv2', 'onnxruntime'} & set(sys.modules)))"
    assert capture(loaded).stdout == "[]\n"
    assert not Path("got.loupe.json").exists()
    assert capture("import cv2; " + loaded).stdout == "['cv2', 'numpy']\n"


def test_a_sitecustomize_of_the_users_still_runs(capture, monkeypatch):
    os.mkdir("own")
    Path("own/sitecustomize.py").write_text("print('theirs')")
    monkeypatch.setenv("PYTHONPATH", "own:" + os.environ["PYTHONPATH"])
    done = capture("import cv2; cv2.imread('photo.ppm')")
    assert (done.stdout, len(verdicts(done))) == ("theirs\n", 1)


def test_only_an_earlier_capture_is_replaced(capture):
    Path("got.loupe.json").write_text("{}")
    done = capture("print('ran')")
    assert (done.returncode, done.stdout, Path("got.loupe.json").read_text()) == (2, "", "{}")

    os.remove("got.loupe.json")
    capture("import cv2; cv2.imread('photo.ppm')")
    capture("import cv2")
    assert "imread" in steps() and Path("got-captured/photo/photo.ppm").exists()
    capture("import cv2, numpy; cv2.dilate(numpy.eye(3), None)")
    assert list(steps()) == ["dilate"]
    assert sorted(os.listdir()) == ["got-captured", "got.loupe.json", "photo.ppm", "script.py"]


def test_patched_functions_behave_as_before(capture):
    done = capture("""
        import cv2, numpy, pickle
        image = numpy.eye(6)
        cv2.dilate(src=image[1:], kernel=None, dst=image[1:])
        assert pickle.loads(pickle.dumps(cv2.dilate)) is cv2.dilate
    """)
    assert (done.returncode, verdicts(done)) == (0, [["script.py:3", "dilate", "reproduced"]])


def test_a_warm_up_is_passed_over_and_each_run_is_told(capture, root):
    done = capture(f"""
        import cv2, onnxruntime
        fed = cv2.imread("photo.ppm").transpose(2, 0, 1)[None].astype("float32") / 255
        session = onnxruntime.InferenceSession("{root}/datasets/coin-detector.onnx")
        for each in (0 * fed, fed[:, ::-1], fed):
            session.run(["output0"], {{"images": each}})
    """)
    assert "value for value" in done.stderr and "Your code feeds BGR" in done.stderr
    assert "not made" not in done.stderr


def test_other_work_beside_a_capture_is_kept(capture):
    script = "import cv2; cv2.imread('photo.ppm')"
    assert capture(script).returncode == 0
    Path("got-captured/mine.txt").write_text("mine")
    assert capture(script).returncode == 0
    assert Path("got-captured/mine.txt").read_text() == "mine"
    Path("got.loupe.json").write_text('{"version": 1, "inputs": {}, "steps": []}')
    assert "is in the way" in capture(script).stderr
