"""Finds the TensorLoupe program."""

from __future__ import annotations

import os
import shutil

ADVICE = "put tensorloupe on the path, or name it in the environment variable TENSORLOUPE"


def find_program() -> str | None:
    return shutil.which(os.environ.get("TENSORLOUPE") or "tensorloupe")
