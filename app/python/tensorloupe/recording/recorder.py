"""Builds the experiment call by call, and keeps it on disk so that a crash loses nothing."""

from __future__ import annotations

import hashlib
import json
import os
import re
import shutil
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Array, as_array

MOST_BYTES = 1 << 30


class Unsupported(Exception):
    """No step does what this call did. The message completes "It is not a step, since ..."."""


class Recorder:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # This is the file and line of the call that is being recorded.
        self.origin = ""
        self.bytes = 0
        self._inputs: dict[str, dict[str, Any]] = {}
        self._steps: list[dict[str, Any]] = []
        self._expect: dict[str, dict[str, Any]] = {}
        self._notes: dict[str, None] = {}
        self._makers: dict[tuple[str, tuple[int, ...], bytes], str] = {}
        self._files: dict[str, str] = {}

    def note(self, sentence: str) -> None:
        if sentence not in self._notes:
            self._notes[sentence] = None
            self.save()

    def tensor(self, stem: str, value: Any) -> str:
        """Returns the reference that already holds these values, or else that of a new input."""
        array = as_array(value)
        key = _key_of(array)
        if key not in self._makers:
            name = self._makers[key] = self._unused(stem)
            self._inputs[name] = {"file": self._saved(name, array), "called_at": self.origin}
        return self._makers[key]

    def literal(self, stem: str, array: Array) -> str:
        name = self._unused(stem)
        self._inputs[name] = {"dtype": array.dtype.name, "shape": array.shape, "values": array.reshape(-1).tolist()}
        return name

    def photo(self, path: str) -> str:
        """The file is copied, since scripts often read one that they then overwrite."""
        name = self._unused("photo")
        (self.folder / name).mkdir()
        copy = Path(shutil.copyfile(path, self.folder / name / os.path.basename(path)))
        self.bytes += copy.stat().st_size
        self._inputs[name] = {"file": str(copy.relative_to(self.folder)), "called_at": self.origin}
        return name

    def model(self, source: str | bytes) -> str:
        key = source if isinstance(source, str) else hashlib.blake2b(source).hexdigest()
        if key not in self._files:
            name = self._files[key] = self._unused("model")
            if isinstance(source, bytes):
                (self.folder / f"{name}.onnx").write_bytes(source)
            self._inputs[name] = {"file": source if isinstance(source, str) else f"{name}.onnx"}
        return self._files[key]

    def step(self, stem: str, op: str, inputs: dict[str, str], attrs: dict[str, Any] | None = None,
             like: str | None = None) -> str:
        name = self._unused(stem)
        step = {"name": name, "op": op, "inputs": inputs, "attrs": attrs or {}, "called_at": self.origin}
        self._steps.append({**step, "like": like} if like else step)
        return name

    def result(self, reference: str, value: Any, tolerance: float = 0) -> None:
        """Expects the value there, within a share of its size, and wires later calls that read it."""
        array = as_array(value)
        self._expect[reference] = {"file": self._saved(f"expected-{len(self._expect) + 1}", array)}
        if tolerance and array.dtype.kind == "f":
            typical = float(np.nan_to_num(array, posinf=0, neginf=0).std(dtype=np.float64)) if array.size else 0
            self._expect[reference].update(atol=tolerance * typical, rtol=tolerance)
        self._makers[_key_of(array)] = reference

    def save(self) -> None:
        experiment = {"version": 1, "note": "\n".join(self._notes), "inputs": self._inputs, "steps": self._steps,
                      "expect": self._expect}
        temporary = self.folder / "recorded.tmp"
        temporary.write_text(json.dumps(experiment, allow_nan=False), encoding="utf-8")
        temporary.replace(self.folder / "recorded.loupe.json")

    def _saved(self, stem: str, array: Array) -> str:
        np.save(self.folder / f"{stem}.npy", array)
        self.bytes += array.nbytes
        return f"{stem}.npy"

    def _unused(self, stem: str) -> str:
        stem = re.sub(r"\W", "_", stem, flags=re.ASCII)[:60] or "x"
        taken = {*self._inputs, *(step["name"] for step in self._steps)}
        return next(name for number in range(1, len(taken) + 2)
                    if (name := stem if number == 1 else f"{stem}{number}") not in taken)


def _key_of(array: Array) -> tuple[str, tuple[int, ...], bytes]:
    return array.dtype.str, array.shape, hashlib.blake2b(array.tobytes()).digest()
