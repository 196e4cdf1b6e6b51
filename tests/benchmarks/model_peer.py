"""Times a model in ONNX Runtime alone, and a YOLOX pipeline around it in OpenCV and NumPy. Prints JSON."""
import json
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
import onnxruntime


def mean_ms(work: Callable[[], object]) -> float:
    times = []
    for _ in range(101):
        start = time.perf_counter()
        work()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.mean(times[1:])


def letterboxed(photo: Any, side: int) -> tuple[Any, float]:
    ratio = side / max(photo.shape[:2])
    small = cv2.resize(photo, (int(photo.shape[1] * ratio), int(photo.shape[0] * ratio)))
    canvas = np.full((side, side, 3), 114, np.uint8)
    canvas[:small.shape[0], :small.shape[1]] = small
    return np.ascontiguousarray(canvas.transpose(2, 0, 1)[None], np.float32), ratio


def cells_of(side: int) -> Any:
    """Returns the x, y and stride of each cell."""
    return np.array([(x, y, stride) for stride in (8, 16, 32)
                     for y in range(side // stride) for x in range(side // stride)], np.float32)


def detections_in(rows: Any, cells: Any, ratio: float) -> Any:
    sizes = np.exp(rows[:, 2:4]) * cells[:, 2:]
    boxes = np.hstack([(rows[:, :2] + cells[:, :2]) * cells[:, 2:] - sizes / 2, sizes]) / ratio
    scores = rows[:, 4] * rows[:, 5:].max(1)
    likely = scores > 0.3
    apart = boxes[likely] + np.outer(rows[likely, 5:].argmax(1), [1e4, 1e4, 0, 0])
    return boxes[likely][list(cv2.dnn.NMSBoxes(apart.tolist(), scores[likely].tolist(), 0.3, 0.45))]


def main(model: str, photo_file: str, head: str) -> None:
    session = onnxruntime.InferenceSession(model)
    name, side = session.get_inputs()[0].name, session.get_inputs()[0].shape[-1]
    photo, cells = cv2.imread(photo_file), cells_of(side)
    fed = letterboxed(photo, side)[0]

    def pipeline() -> object:
        pixels, ratio = letterboxed(photo, side)
        return detections_in(session.run(None, {name: pixels})[0][0], cells, ratio)

    times = {f"ONNX Runtime {onnxruntime.__version__} alone, from Python":
             mean_ms(lambda: session.run(None, {name: fed}))}
    if head == "yolox":
        times["photo to detections, in Python"] = mean_ms(pipeline)
    print(json.dumps(times))


if __name__ == "__main__":
    main(*sys.argv[1:])
