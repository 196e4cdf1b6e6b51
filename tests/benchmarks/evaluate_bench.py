"""Times `tensorloupe evaluate` on saved results beside its peers, and on a model over a folder of photos."""
import contextlib
import json
import os
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from coco_like import write_set

PEER = Path(__file__).resolve().parent / "evaluate_peer.py"
IMAGES = 5000
PHOTOS = 1000
NUMBERS = ("ap", "ap50", "ap75", "ap_small", "ap_medium", "ap_large",
           "ar1", "ar10", "ar100", "ar_small", "ar_medium", "ar_large")


@dataclass
class Run:
    seconds: float
    cpu_seconds: float
    peak_mib: float
    numbers: list[float] = field(default_factory=list)


Runner = Callable[[], Run]


def timed(command: list[str | Path], output: Path, on_start: Callable[[int], None] = lambda pid: None) -> Run:
    """The CPU time includes that of the helpers, since the program waits for them."""
    with output.open("w") as file:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=file)
        on_start(process.pid)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{' '.join(map(str, command))} ended with {process.returncode}")
    return Run(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def early_member(report: Path, key: str) -> Any:
    """Parsing the whole report would swell this process, and a child's peak memory starts from its parent's."""
    with report.open() as file:
        return json.JSONDecoder().raw_decode(file.read(4096).split(f'"{key}":', 1)[1].lstrip())[0]


def ours(program: Path, truth: Path, results: Path, as_json: bool) -> Run:
    output = truth.with_name("report.json" if as_json else "report.txt")
    command: list[str | Path] = [program, "evaluate", "--truth", truth, "--results", results]
    if not as_json:
        return timed(command, output)
    run = timed([*command, "--json"], output)
    run.numbers = [early_member(output, "coco")[name] for name in NUMBERS]
    return run


def theirs(python: str, peer: str, truth: Path, results: Path) -> Run:
    output = truth.with_name("peer.json")
    run = timed([python, PEER, peer, truth, results], output)
    answer = json.loads(output.read_text())
    run.seconds, run.numbers = answer["seconds"], answer["numbers"]
    return run


def find_peers(pythons: list[str]) -> dict[str, tuple[str, str]]:
    """Returns the first Python that has each peer, with the peer's version."""
    return {peer: (python, version) for python in reversed(pythons)
            for peer, version in json.loads(subprocess.check_output([python, PEER])).items()}


def medians(runners: dict[str, Runner], rounds: int) -> dict[str, Run]:
    """The rounds alternate, since a machine's speed drifts."""
    runs = [{name: runner() for name, runner in runners.items()} for _ in range(rounds)]
    return {name: sorted((each[name] for each in runs), key=lambda run: run.seconds)[rounds // 2] for name in runners}


def time_results(program: Path, folder: Path, peers: dict[str, tuple[str, str]], rounds: int) -> dict[str, Run]:
    files = write_set(folder, IMAGES)
    runners: dict[str, Runner] = {"evaluate --json": partial(ours, program, *files, True),
                                  "evaluate": partial(ours, program, *files, False)}
    runners |= {peer: partial(theirs, python, peer, *files) for peer, (python, _) in peers.items()}
    return medians(runners, rounds)


def time_growth(program: Path, folder: Path, as_json: bool, rounds: int) -> list[Run]:
    """Returns the runs on the usual set and on ten times as much."""
    return list(medians({str(count): partial(ours, program, *write_set(folder, count), as_json)
                         for count in (IMAGES, 10 * IMAGES)}, rounds).values())


class MemoryWatch:
    """Samples the resident memory of a process and its children, ten times a second."""

    def __init__(self) -> None:
        self.mib: list[float] = []
        self.parents: dict[int, int] = {}
        self.done = threading.Event()

    def start(self, pid: int) -> None:
        threading.Thread(target=self.watch, args=[pid], daemon=True).start()

    def watch(self, pid: int) -> None:
        while not self.done.wait(0.1):
            pages = 0
            for other in map(int, filter(str.isdigit, os.listdir("/proc"))):
                with contextlib.suppress(OSError):  # It may have just ended.
                    if other not in self.parents:
                        self.parents[other] = int(Path(f"/proc/{other}/stat").read_bytes().rsplit(b")")[-1].split()[1])
                    if pid in (other, self.parents[other]):
                        pages += int(Path(f"/proc/{other}/statm").read_text().split()[1])
            self.mib.append(pages * os.sysconf("SC_PAGE_SIZE") / 2**20)

    def most_between(self, first: int, last: int) -> float:
        """Takes the photos to pass at an even rate."""
        begin, end = (len(self.mib) * photo // PHOTOS for photo in (first, last))
        return max(self.mib[begin:max(end, begin + 1)], default=0)


def write_photos(program: Path, folder: Path, model: str, photo: str) -> tuple[Path, Path]:
    """Returns an experiment, and a truth in which each copy of the photo holds what the model finds there."""
    experiment, truth = folder / "model.loupe.json", folder / "photos-truth.json"
    subprocess.run([program, "new", "model", model, photo, "-o", experiment], check=True, stdout=subprocess.DEVNULL)
    tensors = json.loads(subprocess.check_output(
        [program, "run", experiment, "--json", "--print", "detections.boxes,detections.classes"]))["tensors"]
    corners, classes = (tensors[f"detections.{name}"]["values"] for name in ("boxes", "classes"))
    boxes = [[x1, y1, x2 - x1, y2 - y1] for x1, y1, x2, y2 in zip(*[iter(corners)] * 4)]

    shutil.rmtree(folder / "photo-copies", ignore_errors=True)
    (folder / "photo-copies").mkdir()
    images: list[dict[str, Any]] = [{"id": n, "file_name": f"{n}{Path(photo).suffix}"} for n in range(1, PHOTOS + 1)]
    labels: list[dict[str, Any]] = []
    for image in images:
        shutil.copyfile(photo, folder / "photo-copies" / image["file_name"])
        for box, category in zip(boxes, classes):
            labels.append({"id": len(labels) + 1, "image_id": image["id"], "category_id": category, "bbox": box})
    truth.write_text(json.dumps({"images": images, "annotations": labels}))
    return experiment, truth


def time_photos(program: Path, folder: Path, model: str, photo: str) -> tuple[Run, MemoryWatch]:
    experiment, truth = write_photos(program, folder, model, photo)
    output, memory = folder / "photos-report.json", MemoryWatch()
    run = timed([program, "evaluate", experiment, "--truth", truth, "--each", f"photo={folder / 'photo-copies'}",
                 "--backend", "cpu", "--json"], output, memory.start)
    memory.done.set()
    # The copies are alike, so a cache could stand in for the work.
    if early_member(output, "network_runs") < PHOTOS:
        sys.exit("The network did not run for every photo.")
    return run, memory
