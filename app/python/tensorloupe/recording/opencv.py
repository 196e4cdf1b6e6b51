"""Says which steps do what OpenCV's calls did. The parameters have OpenCV's names, since scripts may use them."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from .recorder import Recorder, Unsupported

READ_COLOUR, READ_RGB = 1, 256
RESIZE_METHODS = {0: "nearest", 1: "linear", 2: "cubic", 3: "area"}
ERODE, DILATE, OPEN, CLOSE, GRADIENT, TOP_HAT, BLACK_HAT = range(7)
BORDER_CONSTANT, BORDER_REFLECT = 0, 2
MOST_ITERATIONS = 16


def unshared(arguments: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """A call may write its result over its source, so arrays that share memory are copied first."""
    arrays = [each for each in (*arguments, *keywords.values()) if isinstance(each, np.ndarray)]

    def safe(value: Any) -> Any:
        is_shared = isinstance(value, np.ndarray) and sum(np.may_share_memory(value, each) for each in arrays) > 1
        return value.copy() if is_shared else value

    return tuple(map(safe, arguments)), {name: safe(value) for name, value in keywords.items()}


def imread(recorder: Recorder, result: Any, filename: Any, flags: int = READ_COLOUR) -> None:
    if result is None:
        raise Unsupported(f"it could not read {filename}")
    photo = recorder.photo(os.fspath(filename))
    if flags not in (READ_COLOUR, READ_RGB):
        recorder.tensor("imread", result)
        return
    image = recorder.step("imread" if flags == READ_RGB else "as_rgb", "rgb", {"x": photo})
    if flags == READ_COLOUR:
        image = recorder.step("imread", "slice", {"x": image}, {"axes": 2, "step": -1})
    recorder.result(image, result)


def resize(recorder: Recorder, result: Any, src: Any, dsize: Any = None, dst: Any = None, fx: float = 0,
           fy: float = 0, interpolation: int = 1) -> None:
    if interpolation not in RESIZE_METHODS:
        raise Unsupported(f"no step has interpolation {interpolation}")
    if RESIZE_METHODS[interpolation] == "cubic" and hasattr(cv2 := sys.modules["cv2"], "ipp") and cv2.ipp.useIPP():
        recorder.note(f"The cubic resize at {recorder.origin} may have run in Intel's IPP, which rounds its own way. "
                      "cv2.ipp.setUseIPP(False) gives OpenCV's result.")
    has_size = dsize is not None and all(dsize)
    size = {"size": result.shape[:2]} if has_size else {"factor": [float(fy), float(fx)]}
    step = recorder.step("resize", "resize", {"x": _picture(recorder, src)},
                         {**size, "method": RESIZE_METHODS[interpolation]}, "opencv")
    recorder.result(step, result, 1e-4)


def morphology_ex(recorder: Recorder, result: Any, src: Any, op: int, kernel: Any, dst: Any = None,
                  anchor: Any = None, iterations: int = 1, borderType: int = BORDER_CONSTANT,
                  borderValue: Any = None) -> None:
    if op not in range(BLACK_HAT + 1) or iterations not in range(1, MOST_ITERATIONS + 1):
        raise Unsupported(f"no steps have the operation {op} with {iterations} iterations")
    if borderValue is not None or borderType not in (BORDER_CONSTANT, BORDER_REFLECT):
        raise Unsupported("no step has that border")
    mask = np.ones((3, 3), bool) if kernel is None or np.size(kernel) == 0 else np.asarray(kernel) != 0
    mask = mask.reshape(len(mask), -1)
    attrs: dict[str, Any] = {"border": "mirror"} if borderType == BORDER_REFLECT else {}
    shift = [0 if at < 0 else side // 2 - int(at) for side, at in zip(mask.shape, (anchor or (-1, -1))[::-1])]
    if any(shift):
        attrs["window_shift"] = shift
    source, taps = _picture(recorder, src), recorder.literal("kernel", mask)

    def repeated(name: str, step_op: str, x: str) -> str:
        for _ in range(iterations):
            x = recorder.step(name, step_op, {"x": x, "filter": taps}, attrs, "opencv")
        return x

    def minus(x: str, y: str) -> str:
        # OpenCV saturates where integers would wrap.
        larger = recorder.step("at_least", "maximum", {"x": x, "y": y}) if result.dtype.kind == "u" else x
        return recorder.step("morphologyEx", "subtract", {"x": larger, "y": y})

    erode = functools.partial(repeated, "erode", "erosion2d")
    dilate = functools.partial(repeated, "dilate", "dilation2d")
    ways: dict[int, Callable[[str], str]] = {
        ERODE: erode,
        DILATE: dilate,
        OPEN: lambda x: dilate(erode(x)),
        CLOSE: lambda x: erode(dilate(x)),
        GRADIENT: lambda x: minus(dilate(x), erode(x)),
        TOP_HAT: lambda x: minus(x, dilate(erode(x))),
        BLACK_HAT: lambda x: minus(erode(dilate(x)), x),
    }
    recorder.result(ways[op](source), result)


def _morphology(op: int, recorder: Recorder, result: Any, src: Any, kernel: Any, *rest: Any, **keywords: Any) -> None:
    morphology_ex(recorder, result, src, op, kernel, *rest, **keywords)


def nms_boxes(recorder: Recorder, result: Any, bboxes: Any, scores: Any, score_threshold: float,
              nms_threshold: float, eta: float = 1, top_k: int = 0) -> None:
    nms_boxes_batched(recorder, result, bboxes, scores, None, score_threshold, nms_threshold, eta, top_k)


def nms_boxes_batched(recorder: Recorder, result: Any, bboxes: Any, scores: Any, class_ids: Any,
                      score_threshold: float, nms_threshold: float, eta: float = 1, top_k: int = 0) -> None:
    _record_nms(recorder, result, np.reshape(bboxes, (-1, 4)), scores, class_ids, score_threshold, nms_threshold,
                eta, top_k)


def _record_nms(recorder: Recorder, result: Any, boxes: Any, scores: Any, class_ids: Any, score_threshold: float,
                nms_threshold: float, eta: float, top_k: int) -> None:
    if eta < 1:
        raise Unsupported("no step lowers its threshold by eta")
    inputs = {"boxes": recorder.tensor("boxes", boxes),
              "scores": recorder.tensor("scores", np.asarray(scores, np.float32).reshape(-1))}
    if class_ids is not None:
        inputs["classes"] = recorder.tensor("classes", np.asarray(class_ids, np.int64).reshape(-1))
    attrs = {"box_format": "cxcywha" if boxes.shape[1] == 5 else "xywh", "score_threshold": float(score_threshold),
             "iou_threshold": float(nms_threshold)}
    if top_k > 0:
        attrs["max_candidates"] = int(top_k)
    step = recorder.step("NMSBoxes", "nms", inputs, attrs, "opencv")
    recorder.result(step, np.asarray(result, np.int64).reshape(-1))


def nms_boxes_rotated(recorder: Recorder, result: Any, bboxes: Any, scores: Any, score_threshold: float,
                      nms_threshold: float, eta: float = 1, top_k: int = 0) -> None:
    rows = np.array([[*centre, *size, angle] for centre, size, angle in bboxes], np.float32).reshape(-1, 5)
    _record_nms(recorder, result, rows, scores, None, score_threshold, nms_threshold, eta, top_k)


def _picture(recorder: Recorder, image: Any) -> str:
    if not isinstance(image, np.ndarray):
        raise Unsupported(f"it was given a {type(image).__name__}")
    # OpenCV drops the axis of a single channel.
    return recorder.tensor("image", image[..., 0] if image.shape[2:] == (1,) else image)


TRANSLATIONS: dict[str, Callable[..., None]] = {
    "imread": imread,
    "resize": resize,
    "dilate": functools.partial(_morphology, DILATE),
    "erode": functools.partial(_morphology, ERODE),
    "morphologyEx": morphology_ex,
    "dnn.NMSBoxes": nms_boxes,
    "dnn.NMSBoxesBatched": nms_boxes_batched,
    "dnn.NMSBoxesRotated": nms_boxes_rotated,
}
