"""Puts a tensor in the window."""

from __future__ import annotations

import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from .arrays import Array, as_array
from .inbox import MOST_BYTES, Inbox, NoWindow, chosen_folder, private_folder

_inbox = Inbox()
_warned: set[str] = set()


def show(x: Any, name: str | None = None, *, boxes: Any = None, scores: Any = None, classes: Any = None,
         bgr: bool = False) -> None:
    """Shows an array or an image in the window, and starts one if none is open.

    The same name updates in place; left out, it is the calling line. `boxes` holds x1 y1 x2 y2 in each row, and
    perhaps a score and a class after them. `bgr` says that the channels are in OpenCV's order.
    It does not wait for the window, and only warns, once, if there can be none.
    """
    array = as_array(x)
    if bgr and array.ndim >= 3 and array.shape[-1] in (3, 4):
        array = np.concatenate([array[..., 2::-1], array[..., 3:]], axis=-1)
    if boxes is None and (scores is not None or classes is not None):
        raise ValueError("scores and classes go with boxes")
    labels = {} if boxes is None else _box_arrays(boxes, scores, classes)
    if name is None:
        caller = sys._getframe(1)
        name = f"{Path(caller.f_code.co_filename).stem} line {caller.f_lineno}"
    if array.nbytes > MOST_BYTES:
        return _warn_once(f"{name} is over the limit of 1 GiB; show a part of it")
    try:
        problem = _hand_over(str(name), array, labels)
    except OSError as error:
        problem = error.strerror or str(error)
    if problem:
        _warn_once(problem)


def _hand_over(name: str, array: Array, labels: dict[str, Array]) -> str | None:
    """Returns why no window here will show it, if that is so."""
    folder, problem = private_folder(), None
    try:
        _inbox.ensure_window(folder)
    except NoWindow as reason:
        # A folder that the user chose may be watched from another machine.
        if not chosen_folder():
            return str(reason)
        problem = f"{reason}; the newest tensors wait in {folder}"
    if labels:
        _inbox.write(folder, name, ".npz", lambda file: np.savez(file, image=array, **labels))
    else:
        _inbox.write(folder, name, ".npy", lambda file: np.save(file, array))
    return problem


def _box_arrays(boxes: Any, scores: Any, classes: Any) -> dict[str, Array]:
    rows = as_array(boxes).astype(np.float32)
    if rows.size > 0 and (rows.ndim == 0 or not 4 <= rows.shape[-1] <= 6):
        raise ValueError(f"boxes need 4 to 6 numbers in each row, got the shape {rows.shape}")
    rows = rows.reshape(-1, rows.shape[-1] if rows.size > 0 else 4)
    arrays = {"boxes": rows[:, :4]}
    for column, key, given, dtype in ((4, "scores", scores, np.float32), (5, "classes", classes, np.int64)):
        values = as_array(given).reshape(-1) if given is not None else rows[:, column:column + 1].reshape(-1)
        if len(values) != len(rows) and given is not None:
            raise ValueError(f"there are {len(rows)} boxes and {len(values)} {key}")
        if len(values) > 0:
            arrays[key] = values.astype(dtype)
    return arrays


def _warn_once(message: str) -> None:
    if message in _warned:
        return
    _warned.add(message)
    # A filter that makes warnings errors must not end the program that is being looked at.
    try:
        warnings.warn(f"tensorloupe.show: {message}", RuntimeWarning, stacklevel=3)
    except RuntimeWarning as warning:
        print(warning, file=sys.stderr)
