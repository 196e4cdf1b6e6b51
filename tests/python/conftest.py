"""ctest runs these, with TENSORLOUPE naming the program that it built."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TENSORLOUPE_INBOX", str(tmp_path / "inbox"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(ROOT / "app/python"), str(ROOT / "tests/python/fakes")]))
    monkeypatch.syspath_prepend(ROOT / "app/python")
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def root():
    return ROOT


@pytest.fixture
def run_script():
    """Runs the text as script.py in a Python of its own, behind any words that are given."""
    def run(text, *before):
        Path("script.py").write_text(textwrap.dedent(text).lstrip("\n"))
        return subprocess.run([*before, sys.executable, "script.py"], capture_output=True, text=True)
    return run
