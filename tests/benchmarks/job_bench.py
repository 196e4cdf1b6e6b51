"""Times whole commands at one size and at ten times that size."""
import json
import random
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from model_bench import PROGRAM


def write_experiment(folder: Path, inputs: dict[str, Any], steps: list[dict[str, Any]]) -> None:
    (folder / "job.loupe.json").write_text(json.dumps({"version": 1, "inputs": inputs, "steps": steps}))


def noise(shape: list[int], count: int) -> dict[str, Any]:
    seeded = random.Random(count)
    return {"dtype": "float32", "shape": shape, "values": [round(seeded.random(), 3) for _ in range(count)]}


def write_chain(folder: Path, length: int, *more: dict[str, Any]) -> None:
    steps = [{"name": f"s{i + 1}", "op": "dilation2d", "inputs": {"x": f"s{i}", "filter": "filter"}}
             for i in range(length)]
    write_experiment(folder, {"s0": noise([32, 32, 1], 1024), "filter": noise([3, 3, 1], 9)}, steps + list(more))


def each_file(folder: Path, count: int) -> list[str]:
    (folder / "in").mkdir()
    for i in range(count):
        (folder / f"in/{i}.pgm").write_bytes(b"P5 8 8 255\n" + bytes(64))
        (folder / f"in/{i}.txt").write_text("0 0.5 0.5 0.2 0.2 0.9\n")
    write_experiment(folder, {"photo": {"file": "in/0.pgm"}, "raw": {"file": "in/0.txt"}},
                     [{"name": "kept", "op": "nms", "inputs": {"boxes": "raw.boxes", "scores": "raw.scores"}}])
    return ["run", "job.loupe.json", "--each", "photo=in", "--out", "out"]


def diagnose_chain(folder: Path, length: int) -> list[str]:
    """Nothing matches, which is the longest search."""
    write_chain(folder, length)
    (folder / "theirs.json").write_text(json.dumps(noise([32, 32, 1], 1024)))
    return ["diagnose", "job.loupe.json", f"s{length}", "theirs.json"]


def explain_gradient(folder: Path, length: int) -> list[str]:
    write_chain(folder, length, {"name": "g", "op": "gradient", "inputs": {"of": f"s{length}", "wrt": "s0"}})
    return ["explain", "job.loupe.json", "g", "--at", "5,5,0"]


JOBS: dict[str, tuple[Callable[[Path, int], list[str]], int]] = {
    "each-file": (each_file, 600), "diagnose-chain": (diagnose_chain, 25), "explain-gradient": (explain_gradient, 50)}


def time_job(name: str, size: int, folder: Path, rounds: int) -> float:
    """Returns the median seconds of the whole process."""
    command = [str(PROGRAM), *JOBS[name][0](folder, size), "--backend", "cpu"]
    seconds = []
    for _ in range(rounds):
        start = time.perf_counter()
        ran = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        seconds.append(time.perf_counter() - start)
        if ran.returncode not in (0, 1):
            raise RuntimeError(ran.stderr[-500:])
    return statistics.median(seconds)
