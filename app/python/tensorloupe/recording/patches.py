"""Wraps the frameworks' functions, and decides which of their calls are recorded."""

from __future__ import annotations

import contextlib
import functools
import inspect
import os
import re
import sys
import threading
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

from . import frameworks, opencv
from .recorder import MOST_BYTES, Recorder, Unsupported

MOST_CALLS_OF_A_LINE = 3
MOST_CALLS = 100

# Each takes the recorder, the call's result, and then the call's own arguments.
Translation = Callable[..., None]
TRANSLATIONS: dict[str, dict[str, Translation]] = {"cv2": opencv.TRANSLATIONS, **frameworks.TRANSLATIONS}

_folder = Path(os.environ["TENSORLOUPE_RECORDING"])
_recorder = Recorder(_folder)
_lock = threading.Lock()
_thread = threading.local()
_calls: Counter[tuple[tuple[str, int], ...]] = Counter()
_claims: dict[int, bool] = {}


def patch(module: ModuleType) -> None:
    for path, translate in TRANSLATIONS[module.__name__].items():
        *owners, name = path.split(".")
        owner: Any = module
        for each in owners:
            owner = getattr(owner, each, None)
        function = getattr(owner, name, None)
        if function and not hasattr(function, "_is_recorded"):
            recorded = _recorded(function, translate, f"{module.__name__}.{path}")
            if isinstance(owner, ModuleType):
                # pickle finds a function again by these two.
                recorded.__module__, recorded.__qualname__ = owner.__name__, name
            setattr(owner, name, recorded)


def _recorded(function: Callable[..., Any], translate: Translation, title: str) -> Callable[..., Any]:
    is_compiling = getattr(sys.modules.get("torch.compiler"), "is_compiling", bool)

    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        # batched_nms calls nms, which is no call of the script's.
        if is_compiling() or getattr(_thread, "is_inside", False):
            return function(*arguments, **keywords)
        _thread.is_inside = True
        try:
            is_wanted = _count(sys._getframe(1), title)
            may_overwrite = is_wanted and title.startswith("cv2")
            given, named = opencv.unshared(arguments, keywords) if may_overwrite else (arguments, keywords)
            result = function(*arguments, **keywords)
            if is_wanted:
                _record(sys._getframe(1), title, lambda: translate(_recorder, result, *given, **named))
            return result
        finally:
            _thread.is_inside = False

    # TorchScript compiles what this gives, in place of the wrapper.
    call.__dict__.update(_is_recorded=True, __prepare_scriptable__=lambda: function)
    if inspect.isfunction(function):
        return call
    # A built-in function that a class holds is not bound to its instances, as a Python function would be.
    members = {"__call__": staticmethod(call), "__reduce__": lambda self: self.__qualname__}
    unbound: Callable[..., Any] = type("Recorded", (), members)()
    return functools.update_wrapper(unbound, call)


def _is_recording_process() -> bool:
    """The first process to make a call has the experiment. Its workers and children run as usual."""
    if os.getpid() not in _claims:
        try:
            (_folder / "claimed").touch(exist_ok=False)
            _claims[os.getpid()] = True
        except OSError:
            _claims[os.getpid()] = False
            with contextlib.suppress(OSError):
                (_folder / "other-processes").touch()
    return _claims[os.getpid()]


def _count(caller: FrameType, title: str) -> bool:
    if not _is_recording_process():
        return False
    stack = [(title, 0)]
    frame: FrameType | None = caller
    while frame:
        stack.append((frame.f_code.co_filename, frame.f_lineno))
        frame = frame.f_back
    with _lock:
        if sum(_calls.values()) >= MOST_CALLS or _recorder.bytes > MOST_BYTES:
            _note(f"Recording stopped at its limit of {MOST_CALLS} calls or 1 GiB.")
            return False
        if _calls[tuple(stack)] >= MOST_CALLS_OF_A_LINE:
            _note(f"Of {title} at {_origin(caller)}, only the first {MOST_CALLS_OF_A_LINE} calls are kept.")
            return False
        _calls[tuple(stack)] += 1
        return True


def _record(caller: FrameType, title: str, translate: Callable[[], None]) -> None:
    with _lock:
        _recorder.origin = _origin(caller)
        try:
            translate()
            _recorder.save()
        except Unsupported as reason:
            _note(f"{title} at {_recorder.origin} is not a step, since {reason}.")
        except Exception as error:  # Whatever goes wrong here, the script must go on as it would have.
            _note(f"{title} at {_recorder.origin} could not be recorded: {error}".splitlines()[0])


def _note(sentence: str) -> None:
    try:
        _recorder.note(sentence)
    except (OSError, ValueError) as error:
        print(f"tensorloupe: {sentence} The recording cannot be saved: {error}", file=sys.stderr)


def _origin(frame: FrameType) -> str:
    # TensorFlow rewrites a tf.function, and makes its calls from its own files.
    while frame.f_back and re.search(r"/tensorflow/python/|__autograph_generated", frame.f_code.co_filename):
        frame = frame.f_back
    return f"{os.path.basename(frame.f_code.co_filename)}:{frame.f_lineno}"
