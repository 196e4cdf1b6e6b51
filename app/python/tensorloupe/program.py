"""Finds the TensorLoupe program, and says what to start it with."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

ADVICE = "put tensorloupe on the path, or name it in the environment variable TENSORLOUPE"


def find_program() -> str | None:
    return shutil.which(os.environ.get("TENSORLOUPE") or "tensorloupe")


def program_environment() -> dict[str, str]:
    """Importing cv2 points some variables at its own libraries, so those are taken as Python was started with them."""
    changed = ("LD_LIBRARY_PATH", "QT_QPA_PLATFORM_PLUGIN_PATH", "QT_QPA_FONTDIR")
    at_start = (os.fsdecode(entry).partition("=") for entry in Path("/proc/self/environ").read_bytes().split(b"\0"))
    return {**{name: value for name, value in os.environ.items() if name not in changed},
            **{name: value for name, _, value in at_start if name in changed}}
