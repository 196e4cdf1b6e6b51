"""Says which steps do what the other frameworks' calls did. The parameters have the frameworks' names."""

from __future__ import annotations

import functools
import math
import os
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from ..arrays import as_array
from .recorder import Recorder, Unsupported

# Versions of a runtime, and its providers, differ by this share of an output.
RUNTIME_TOLERANCE = 1e-3


def session_run(recorder: Recorder, result: Any, session: Any, output_names: Any, input_feed: Any,
                run_options: Any = None) -> None:
    outputs = list(output_names or (output.name for output in session.get_outputs()))
    model = os.path.abspath(session._model_path) if session._model_path else session._model_bytes
    inputs = {"model": recorder.model(model)}
    for number, (name, value) in enumerate(input_feed.items(), 1):
        inputs[f"x{number}"] = recorder.tensor("fed" if len(input_feed) == 1 else name, value)
    step = recorder.step("network", "network", inputs, {"inputs": list(input_feed), "outputs": outputs})
    for name, value in zip(outputs, result):
        output = "" if name == outputs[0] else "." + re.sub(r"[^A-Za-z0-9\x80-\U0010ffff]", "_", name)
        recorder.result(step + output, value, RUNTIME_TOLERANCE)


def pillow_open(recorder: Recorder, result: Any, fp: Any, *rest: Any, **keywords: Any) -> None:
    """It gives no step, but tells which photo the network's input was made from."""
    if isinstance(fp, (str, os.PathLike)):
        recorder.photo(os.fspath(fp))


def torch_nms(recorder: Recorder, result: Any, boxes: Any, scores: Any, iou_threshold: float) -> None:
    torch_batched_nms(recorder, result, boxes, scores, None, iou_threshold)


def torch_batched_nms(recorder: Recorder, result: Any, boxes: Any, scores: Any, idxs: Any,
                      iou_threshold: float) -> None:
    inputs = {"boxes": recorder.tensor("boxes", boxes), "scores": recorder.tensor("scores", scores)}
    if idxs is not None:
        inputs["classes"] = recorder.tensor("classes", idxs)
    name = "nms" if idxs is None else "batched_nms"
    recorder.result(recorder.step(name, "nms", inputs, {"iou_threshold": float(iou_threshold)}, "torch"), result)


def _require_eager(result: Any) -> None:
    if "Eager" not in type(result).__name__:
        raise Unsupported("it ran inside a graph; call tf.config.run_functions_eagerly(True) first")


def tensorflow_nms(recorder: Recorder, result: Any, boxes: Any, scores: Any, max_output_size: int,
                   iou_threshold: float = 0.5, score_threshold: float = -math.inf, name: Any = None) -> None:
    tensorflow_soft_nms(recorder, (result,), boxes, scores, max_output_size, iou_threshold, score_threshold)


def tensorflow_soft_nms(recorder: Recorder, result: Any, boxes: Any, scores: Any, max_output_size: int,
                        iou_threshold: float = 0.5, score_threshold: float = -math.inf, soft_nms_sigma: float = 0,
                        name: Any = None) -> None:
    _require_eager(result[0])
    attrs = {"box_format": "yxyx", "max_output_size": int(max_output_size), "iou_threshold": float(iou_threshold)}
    if math.isfinite(score_threshold):
        attrs["score_threshold"] = float(score_threshold)
    if soft_nms_sigma > 0:
        attrs["soft_nms_sigma"] = float(soft_nms_sigma)
    inputs = {"boxes": recorder.tensor("boxes", _as_tensorflow_floats(boxes)),
              "scores": recorder.tensor("scores", _as_tensorflow_floats(scores))}
    step = recorder.step("non_max_suppression", "nms", inputs, attrs, "tensorflow")
    recorder.result(step, as_array(result[0]).astype(np.int64))
    if len(result) > 1:
        recorder.result(f"{step}.scores", result[1], 1e-5)


def _as_tensorflow_floats(value: Any) -> Any:
    array = as_array(value)
    return array if array.dtype == np.float16 else array.astype(np.float32)


def tensorflow_dilation(recorder: Recorder, result: Any, input: Any, filters: Any, strides: Any, padding: str,
                        data_format: str, dilations: Any, name: Any = None, op: str = "dilation2d") -> None:
    _require_eager(result)
    dtype = as_array(result).dtype
    inputs = {"x": recorder.tensor("image", as_array(input).astype(dtype)),
              "filter": recorder.tensor("filter", as_array(filters).astype(dtype))}
    attrs = {"strides": [int(each) for each in strides[1:3]], "dilations": [int(each) for each in dilations[1:3]],
             "padding": padding.lower()}
    recorder.result(recorder.step(op, op, inputs, attrs, "tensorflow"), result)


def tensorflow_erosion(recorder: Recorder, result: Any, value: Any, *rest: Any, **keywords: Any) -> None:
    tensorflow_dilation(recorder, result, value, *rest, **{**keywords, "op": "erosion2d"})


def _no_step(reason: str, recorder: Recorder, result: Any, *arguments: Any, **keywords: Any) -> None:
    raise Unsupported(reason)


_has_own_rules = functools.partial(_no_step, "no step has its rules")

TRANSLATIONS: dict[str, dict[str, Callable[..., None]]] = {
    "onnxruntime": {"InferenceSession.run": session_run},
    "PIL.Image": {"open": pillow_open},
    "torchvision": {"ops.nms": torch_nms, "ops.boxes.nms": torch_nms, "ops.batched_nms": torch_batched_nms,
                    "ops.boxes.batched_nms": torch_batched_nms},
    "tensorflow": {"image.non_max_suppression": tensorflow_nms,
                   "image.non_max_suppression_with_scores": tensorflow_soft_nms,
                   "image.non_max_suppression_padded": _has_own_rules,
                   "image.combined_non_max_suppression": _has_own_rules,
                   "nn.dilation2d": tensorflow_dilation, "nn.erosion2d": tensorflow_erosion},
}
