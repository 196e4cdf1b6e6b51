"""Times the frameworks that this interpreter has, for bench.py.

It prints their versions as a line of JSON, then answers each line of {"workload", "folder"} with their times.
"""
import importlib
import json
import os
import statistics
import sys
import time
from pathlib import Path
from typing import Any, Callable

import numpy as np

Run = Callable[[], list[Any]]
THREADS = os.cpu_count() or 1


def tensorflow(name: str, inputs: list[Any]) -> Run | None:
    import tensorflow as tf
    given = [tf.constant(array) for array in inputs]
    window = {"strides": [1] * 4, "rates": [1] * 4, "padding": "SAME"}
    if name.startswith("dilation"):
        image = given[0][None]
        return lambda: [tf.raw_ops.Dilation2D(input=image, filter=given[1], **window)]
    if name.startswith("gradients"):
        ports = {"input": given[0][None], "filter": given[1], "out_backprop": given[2][None], **window}
        return lambda: [tf.raw_ops.Dilation2DBackpropInput(**ports), tf.raw_ops.Dilation2DBackpropFilter(**ports)]
    if name.startswith("cast"):
        return lambda: [tf.cast(given[0], name.removeprefix("cast-"))]
    if name in ("select", "where"):
        return lambda: [tf.where(*given)]
    if name.startswith("nms-crowd"):
        return lambda: [tf.image.non_max_suppression(*given, len(inputs[1]), 0.5)]
    return None


def scipy(name: str, inputs: list[Any]) -> Run | None:
    from scipy.ndimage import grey_dilation
    if not name.startswith("dilation"):
        return None
    planes = [(np.ascontiguousarray(inputs[0][..., c]), inputs[1][::-1, ::-1, c]) for c in range(3)]
    return lambda: [np.stack([grey_dilation(x, structure=f, mode="constant", cval=-np.inf) for x, f in planes], -1)]


def torch(name: str, inputs: list[Any]) -> Run | None:
    import torch
    given = [torch.from_numpy(array) for array in inputs]
    if name == "cast-bfloat16":
        return lambda: [given[0].to(torch.bfloat16).view(torch.int16)]
    if name.startswith("cast"):
        return lambda: [given[0].to(getattr(torch, name.removeprefix("cast-")))]
    if name == "select":
        return lambda: [torch.where(*given)]
    return (lambda: [torch.nonzero(given[0])]) if name == "where" else None


def torchvision(name: str, inputs: list[Any]) -> Run | None:
    import torch
    from torchvision.ops import nms
    given = [torch.from_numpy(array) for array in inputs]
    return (lambda: [nms(*given, 0.5)]) if name.startswith("nms-crowd") else None


def onnxruntime(name: str, inputs: list[Any]) -> Run | None:
    import onnxruntime
    from onnx import helper

    def session(op: str, arrays: list[Any], result: str, **attributes: Any) -> Run:
        def port(port_name: str, dtype: Any) -> Any:
            return helper.make_tensor_value_info(port_name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), None)

        feed = {f"x{i}": array for i, array in enumerate(arrays)}
        graph = helper.make_graph([helper.make_node(op, list(feed), ["y"], **attributes)], op,
                                  [port(key, array.dtype) for key, array in feed.items()], [port("y", result)])
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = THREADS
        loaded = onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
        return lambda: list(loaded.run(None, feed))

    if name in ("cast-uint8", "cast-float16"):
        dtype = name.removeprefix("cast-")
        return session("Cast", inputs, dtype, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))
    if name == "select":
        return session("Where", inputs, "float32")
    if name == "where":
        find = session("NonZero", inputs, "int64")
        return lambda: [find()[0].T]
    if name.startswith("nms-crowd"):
        limits = [np.array([len(inputs[1])]), np.array([0.5], np.float32)]
        suppress = session("NonMaxSuppression", [inputs[0][None], inputs[1][None, None], *limits], "int64")
        return lambda: [suppress()[0][:, 2]]
    return None


def agrees(name: str, theirs: Any, ours: Any) -> bool:
    theirs = np.asarray(theirs)
    if theirs.size != ours.size:
        return False
    theirs = theirs.reshape(ours.shape)
    if name == "cast-bfloat16":
        theirs = theirs.view(np.uint16)
    # A filter's gradient is a sum of millions of float32, and each adds in its own order.
    is_long_sum = name.startswith("gradients") and ours.size == 75
    return bool(np.allclose(theirs, ours, rtol=1e-3, atol=0) if is_long_sum else np.array_equal(theirs, ours))


def measure(name: str, run: Run, expected: list[Any]) -> dict[str, Any]:
    """Returns the median of a second's runs. The first warms up, unless it takes that long by itself."""
    seconds: list[float] = []
    results: list[Any] = []
    while sum(seconds) < 1 or (len(seconds) < 4 and seconds[0] < 1):
        results = []
        start = time.perf_counter()
        results = run()
        seconds.append(time.perf_counter() - start)
    return {"ms": 1000 * statistics.median_low(seconds[1:] or seconds),
            "agrees": all(agrees(name, theirs, ours) for theirs, ours in zip(results, expected))}


def main() -> None:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    peers, versions = {}, {}
    for peer in (tensorflow, scipy, torch, torchvision, onnxruntime):
        try:
            if peer is onnxruntime:
                importlib.import_module("onnx")
            versions[peer.__name__] = str(importlib.import_module(peer.__name__).__version__)
            peers[peer.__name__] = peer
        except ImportError:
            continue
    print(json.dumps(versions), flush=True)

    for line in sys.stdin:
        request = json.loads(line)
        name, folder = request["workload"], Path(request["folder"])
        inputs, expected = ([np.load(path) for path in sorted(folder.glob(f"{stem}*.npy"))]
                            for stem in ("input", "result"))
        times = {}
        for peer_name in request["peers"]:
            if run := peers[peer_name](name, inputs):
                times[peer_name] = measure(name, run, expected)
        print(json.dumps(times), flush=True)


if __name__ == "__main__":
    main()
