"""The folder through which a program hands tensors to the window. docs/your-program.md has its rules."""

from __future__ import annotations

import fcntl
import os
import re
import stat
import subprocess
import tempfile
import time
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO

from .program import ADVICE, find_program, program_environment

MOST_BYTES = 1 << 30
MOST_NAMES = 32
LONGEST_NAME = 200
# A window that is closed during a loop stays closed until the calls pause for this many seconds.
PAUSE = 5


class NoWindow(Exception):
    """Nobody will see what is shown."""


def file_stem(name: str) -> str:
    """Escapes what could lead out of the folder, hide the file or pass for its suffix."""
    stem = re.sub(r"[\x00-\x1f/\\.%]", lambda found: f"%{ord(found[0]):02X}", name).encode(errors="replace")
    if len(stem) > LONGEST_NAME:
        stem = stem[:LONGEST_NAME - 9] + b" %08x" % zlib.crc32(stem)
    return stem.decode(errors="ignore") or "x"


def chosen_folder() -> str | None:
    return os.environ.get("TENSORLOUPE_INBOX") or None


def private_folder() -> Path:
    """Makes the inbox if need be. Raises OSError if another user could put files in it."""
    chosen, runtime = chosen_folder(), os.environ.get("XDG_RUNTIME_DIR")
    folder = Path(chosen or (f"{runtime}/tensorloupe-inbox" if runtime else f"/tmp/tensorloupe-inbox-{os.geteuid()}"))
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    status = folder.stat() if chosen else folder.lstat()
    # A container's root may write to the folder that its user has mounted.
    is_ours = status.st_uid == os.geteuid() or (chosen and os.geteuid() == 0)
    if not is_ours or not stat.S_ISDIR(status.st_mode) or status.st_mode & (0o002 if chosen else 0o077):
        raise PermissionError(f"{folder} is not a private folder of yours")
    return folder


class Inbox:
    def __init__(self) -> None:
        self._written: dict[Path, None] = {}
        self._window: subprocess.Popen[bytes] | None = None
        self._last_seen = -float("inf")

    def write(self, folder: Path, name: str, suffix: str, save: Callable[[IO[bytes]], None]) -> None:
        path = folder / (file_stem(name) + suffix)
        descriptor, temporary = tempfile.mkstemp(prefix=".", dir=folder)
        try:
            with open(descriptor, "wb") as file:
                if folder.stat().st_uid != os.geteuid():
                    os.fchmod(descriptor, 0o644)
                save(file)
            path.with_suffix(".npy" if suffix == ".npz" else ".npz").unlink(missing_ok=True)
            os.replace(temporary, path)
        except BaseException:
            os.unlink(temporary)
            raise
        self._written.pop(path, None)
        self._written[path] = None
        # A loop that numbers its names must not fill the disk either.
        for old in list(self._written)[:-MOST_NAMES]:
            self._written.pop(old, None)
            old.unlink(missing_ok=True)

    def ensure_window(self, folder: Path) -> None:
        """Starts a window unless one watches the folder or is about to. Raises NoWindow."""
        now = time.monotonic()
        paused, self._last_seen = now - self._last_seen > PAUSE, now
        with open(folder / ".window", "a") as watched, open(folder / ".starting", "a") as starting:
            if not _lock(watched, fcntl.LOCK_SH) or not _lock(starting, fcntl.LOCK_EX):
                return
            status = self._window.poll() if self._window else None
            if status and not paused:
                raise NoWindow(f"the window ended with status {status}; run tensorloupe to see why")
            if self._window and not paused:
                return
            program = find_program()
            if not any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY")):
                raise NoWindow("there is no display, and no window is open")
            if not program:
                raise NoWindow(f"the program was not found; {ADVICE}")
            # The window keeps the lock that it inherits, so a second script does not start another.
            self._window = subprocess.Popen(
                [program], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                pass_fds=[starting.fileno()], start_new_session=True, env=program_environment())


def _lock(file: IO[str], kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
