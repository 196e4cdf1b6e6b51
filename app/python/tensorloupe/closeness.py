"""Fails a test with how one tensor is made from the other."""

from __future__ import annotations

import json
import os
import shlex
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from .arrays import Array, as_array
from .program import ADVICE, find_program, program_environment

MOST_FAILURES_KEPT = 50
MOST_SECONDS = 60


def assert_close(a: Any, b: Any, atol: float = 0, rtol: float = 0) -> None:
    """Raises AssertionError unless the shapes are equal and each |a − b| ≤ atol + rtol × |b|. NaN equals NaN.

    The message says how b is made from a, where that can be told, and names an experiment that shows both.
    """
    __tracebackhide__ = True
    if not (atol >= 0 and rtol >= 0):
        raise ValueError(f"a tolerance is a number from 0 up, got atol={atol} and rtol={rtol}")
    first, second = as_array(a), as_array(b)
    difference = _difference(first, second, atol, rtol)
    if not difference:
        return
    try:
        experiment = _save_experiment(first, second, float(atol), float(rtol))
    except OSError as error:
        raise AssertionError(f"{difference}\nThey could not be saved to look at: {error}") from None
    lines = [difference, _relation(experiment.parent, atol, rtol),
             f"To look: tensorloupe {shlex.quote(str(experiment))}"]
    raise AssertionError("\n".join(lines))


def _difference(a: Array, b: Array, atol: float, rtol: float) -> str | None:
    if a.shape != b.shape:
        return f"a is {a.dtype} {a.shape}, and b is {b.dtype} {b.shape}."
    wide = np.clongdouble if "c" in (a.dtype.kind, b.dtype.kind) else np.longdouble
    unequal = np.flatnonzero(a != b)
    ours, theirs = a.reshape(-1)[unequal].astype(wide), b.reshape(-1)[unequal].astype(wide)
    with np.errstate(invalid="ignore"):
        gaps = np.abs(ours - theirs)
        is_near = np.isfinite(gaps) & (gaps <= atol + rtol * np.abs(theirs))
    is_wrong = ~(is_near | (np.isnan(ours) & np.isnan(theirs)))
    if not is_wrong.any():
        return None
    first = tuple(int(index) for index in np.unravel_index(unequal[is_wrong][0], a.shape))
    largest = np.nan_to_num(gaps[is_wrong], nan=np.inf, posinf=np.inf).max()
    return (f"{is_wrong.sum():,} of {a.size:,} elements differ, by at most {float(largest):.6g}. "
            f"At {list(first)}, a is {a[first]!s} and b is {b[first]!s}.")


def _save_experiment(a: Array, b: Array, atol: float, rtol: float) -> Path:
    failures = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tensorloupe" / "failures"
    failures.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=failures))
    for old in sorted(set(failures.glob("????????-??????-*")) - {folder})[:1 - MOST_FAILURES_KEPT]:
        shutil.rmtree(old, ignore_errors=True)
    np.save(folder / "a.npy", a)
    np.save(folder / "b.npy", b)
    experiment = {
        "version": 1,
        "title": os.environ.get("PYTEST_CURRENT_TEST", "assert_close").removesuffix(" (call)"),
        "inputs": {"a": {"file": "a.npy"}, "b": {"file": "b.npy"}},
        "steps": [],
        "view": {"step": "a", "kind": "difference", "with": "input:b", "atol": min(atol, 1e308),
                 "rtol": min(rtol, 1e308)},
    }
    path = folder / "failure.loupe.json"
    path.write_text(json.dumps(experiment, indent=1), encoding="utf-8")
    return path


def _relation(folder: Path, atol: float, rtol: float) -> str:
    program = find_program()
    if not program:
        return f"To be told how they relate, {ADVICE}."
    command = [program, "compare", str(folder / "a.npy"), str(folder / "b.npy"), "--json", "--atol", str(atol),
               "--rtol", str(rtol)]
    try:
        done = subprocess.run(command, capture_output=True, timeout=MOST_SECONDS, env=program_environment())
        answer = json.loads(done.stdout)
        links = answer["relations"]
    except (OSError, subprocess.TimeoutExpired, ValueError, KeyError):
        return f"{program} could not compare them."
    if not links:
        return "No known relation makes one from the other." if answer["differs"] else "Their values agree."
    made, source = ("a", "b") if links[0]["applied_to"] == "there" else ("b", "a")
    phrases = ", then ".join(link["phrase"] for link in links)
    return "\n".join([f"{made} is {source} {phrases}.", *(f"  {link['because']}" for link in links)])
