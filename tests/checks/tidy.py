"""Runs clang-tidy on the build's own batches, so that the headers that their files share are read once.

The arguments are the source files to check.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
# Only the benchmark installs OpenCV's headers.
LEFT_OUT = {ROOT / "tests/benchmarks/opencv_peer.cpp"}
# This check reads only the file that clang-tidy is given, and none that a batch includes.
USING_CHECK = "misc-unused-using-decls"
USING_DECLARATION = re.compile(r"^using [\w:]+::\w+;", re.MULTILINE)


@dataclass
class Job:
    file: Path
    sources: set[Path]
    flags: list[str]
    options: list[str]

    def run(self) -> bool:
        # Templates are parsed only where they are used, which saves a fifth of the time.
        command = ["clang-tidy-16", "--quiet", *self.options, str(self.file), "--", *self.flags, "-w",
                   "-fdelayed-template-parsing"]
        done = subprocess.run(command, cwd=BUILD, capture_output=True, text=True)
        if done.returncode != 0:
            print(done.stdout + done.stderr, file=sys.stderr)
        return done.returncode == 0


def flags_in(command: str) -> list[str]:
    words = iter(shlex.split(command)[1:])
    flags = []
    for word in words:
        if word in ("-o", "-c"):
            next(words)
        else:
            flags.append(word)
    return flags


def sources_in(file: Path) -> set[Path]:
    members = re.findall(r'#include "(.*)"', file.read_text()) if file.parent.name == "Unity" else [str(file)]
    return {path for path in map(Path, members) if not path.is_relative_to(BUILD)} - LEFT_OUT


def jobs_for(chosen: set[Path]) -> list[Job]:
    jobs = []
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        file, flags = Path(entry["file"]), flags_in(entry["command"])
        if not (sources := sources_in(file) & chosen):
            continue
        chosen = chosen - sources
        jobs.append(Job(file, sources_in(file), flags, []))
        jobs += [Job(source, {source}, flags, [f"--checks=-*,{USING_CHECK}"]) for source in sources - {file}
                 if USING_DECLARATION.search(source.read_text())]
    if chosen:
        sys.exit("The build does not compile " + ", ".join(map(str, sorted(chosen))))
    # The longest go first, so that the cores finish together.
    return sorted(jobs, key=lambda job: -sum(source.stat().st_size for source in job.sources))


def main() -> int:
    jobs = jobs_for({Path(name).resolve() for name in sys.argv[1:]} - LEFT_OUT)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(Job.run, jobs))) else 1


if __name__ == "__main__":
    sys.exit(main())
