"""Times a model from a loaded photo to its detections, beside the runtime alone."""
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
PROGRAM = HERE.parents[1] / "build/tensorloupe"
SAMPLE = [str(HERE.parents[1] / "datasets" / name) for name in ("coin-detector.onnx", "coins.png")]
RUNS = 100
ROUNDS = 5


def elapsed_ms(*arguments: str) -> float:
    start = time.perf_counter()
    subprocess.run([PROGRAM, *arguments], check=True, stdout=subprocess.DEVNULL)
    return 1000 * (time.perf_counter() - start)


def ours(experiment: str, trace: Path) -> dict[str, float]:
    """A run's whole cost is what one more repeat adds to the process's time."""
    run = ("run", experiment, "--backend", "cpu", "--print", "detections")
    whole = (elapsed_ms(*run, "--repeat", str(RUNS + 1)) - elapsed_ms(*run)) / RUNS
    elapsed_ms(*run, "--repeat", str(RUNS), "--trace", str(trace))
    events = json.loads(trace.read_text())["traceEvents"]
    inside = [event["dur"] / 1000 for event in events if event["name"] == "onnxruntime" and "dur" in event]
    return {"photo to detections": whole, "of which in ONNX Runtime": statistics.mean(inside)}


def time_model(model: str, photo: str, pythons: list[str]) -> dict[str, float]:
    """Returns median milliseconds by what was timed. The rounds alternate, since a machine's speed drifts."""
    rounds: dict[str, list[float]] = {}
    with tempfile.TemporaryDirectory() as folder:
        experiment = Path(folder, "model.loupe.json")
        for _ in range(ROUNDS):
            times = {"opening it, with the search for a recipe":
                     elapsed_ms("new", "model", model, photo, "-o", str(experiment))}
            times |= ours(str(experiment), Path(folder, "trace.json"))
            head = json.loads(experiment.read_text())["opened_model"]["head"]
            for python in pythons:
                times |= json.loads(subprocess.check_output([python, HERE / "model_peer.py", model, photo, head]))
            for name, ms in times.items():
                rounds.setdefault(name, []).append(ms)
    return {name: statistics.median(times) for name, times in rounds.items()}
