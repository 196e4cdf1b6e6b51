"""Scores results in pycocotools or faster-coco-eval, and prints JSON. With no files, prints those that are here."""
import contextlib
import importlib
import importlib.metadata
import io
import json
import sys
import time

# Each one's module and class for the files, then for the scoring.
PEERS = {"pycocotools": [("pycocotools.coco", "COCO"), ("pycocotools.cocoeval", "COCOeval")],
         "faster-coco-eval": [("faster_coco_eval", "COCO"), ("faster_coco_eval", "COCOeval_faster")]}


def versions() -> dict[str, str]:
    found = {}
    for name in PEERS:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            found[name] = importlib.metadata.version(name)
    return found


def score(name: str, truth_file: str, results_file: str) -> dict[str, object]:
    """The time leaves out Python's start, the imports and the exit."""
    reader, scorer = (getattr(importlib.import_module(module), member) for module, member in PEERS[name])
    with contextlib.redirect_stdout(io.StringIO()):
        start = time.perf_counter()
        truth = reader(truth_file)
        evaluation = scorer(truth, truth.loadRes(results_file), "bbox")
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
        seconds = time.perf_counter() - start
    return {"seconds": seconds, "numbers": [float(number) for number in evaluation.stats[:12]]}


if __name__ == "__main__":
    print(json.dumps(score(*sys.argv[1:]) if sys.argv[1:] else versions()))
