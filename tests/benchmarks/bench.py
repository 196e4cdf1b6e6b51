"""Times the kernels beside their peers, or as their inputs grow, or a model, or `evaluate`. Prints Markdown tables."""
import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evaluate_bench import IMAGES, PHOTOS, find_peers, time_growth, time_photos, time_results
from job_bench import JOBS, time_job
from model_bench import PROGRAM, SAMPLE, time_model

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[1] / "build"
OURS = ("cpu", "copy", "opencl", "opencl-copy", "run")
# cpu is meant to be this many times faster than the fastest peer. A key is the start of a workload's name.
TARGETS = {"dilation": 45, "gradients": 130, "flat-3x3": 1.2, "flat-31x31": 2, "flat-disk": 14, "where": 5,
           "nms-crowd-100000": 250, "nms-crowd-10000": 12, "nms-crowd": 4, "nms-turned": 30}
EVALUATE_TARGETS = {"pycocotools": 40, "faster-coco-eval": 1}


@dataclass
class Timing:
    ms: float
    agrees: bool = True
    peak_mib: float = 0


class Interpreter:
    """Runs peers.py in another Python. That stays open, since some frameworks take long to import."""

    def __init__(self, python: str, known: dict[str, str]) -> None:
        self.python = python
        self.process = subprocess.Popen([python, HERE / "peers.py"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                        text=True)
        self.versions = {name: version for name, version in self.answer().items() if name not in known}

    def answer(self) -> Any:
        assert self.process.stdout
        return json.loads(self.process.stdout.readline() or sys.exit(f"{self.python} stopped; it needs NumPy"))

    def time(self, workload: str, folder: str, left_out: list[str]) -> dict[str, Timing]:
        peers = [name for name in self.versions if name not in left_out]
        print(json.dumps({"workload": workload, "folder": folder, "peers": peers}), file=self.process.stdin, flush=True)
        return {name: Timing(**timing) for name, timing in self.answer().items()}


def run_kernels(program: str, pattern: str, *flags: str) -> tuple[dict[str, Timing], dict[str, Any]]:
    """Returns the timings by runner, and Google Benchmark's context."""
    report = json.loads(subprocess.check_output(
        [BUILD / "tests/parity" / program, f"--benchmark_filter={pattern}", "--benchmark_format=json", *flags]))
    timings = {row["name"].split("/")[1]: Timing(row["median_ms"], row.get("label") != "differs", row["peak_mib"])
               for row in report["benchmarks"] if not row.get("error_occurred")}
    return timings, report["context"]


def steps_of(workload: str) -> list[dict[str, Any]]:
    def step(name: str, op: str, attrs: dict[str, Any] | None = None, **inputs: str) -> dict[str, Any]:
        return {"name": name, "op": op, "inputs": inputs, "attrs": attrs or {}}

    kind, _, variant = workload.partition("-")
    rules: dict[str, dict[str, Any]] = {"soft": {"soft_nms_sigma": 0.5, "score_threshold": 0.05},
                                        "turned": {"box_format": "cxcywha", "inside_is_whole": True}}
    dilation = step("y", "dilation2d", x="input0", filter="input1")
    return {
        "gradients": [dilation, step("dx", "gradient", of="y", wrt="input0", seed="input2"),
                      step("df", "gradient", of="y", wrt="input1", seed="input2")],
        "cast": [step("y", "cast", {"to": variant}, x="input0")],
        "select": [step("y", "select", condition="input0", x="input1", y="input2")],
        "where": [step("y", "where", condition="input0")],
        "nms": [step("y", "nms", rules.get(variant.partition("-")[0]), boxes="input0", scores="input1")],
    }.get(kind, [dilation])


def time_from_outside(workload: str, folder: str) -> Timing:
    """Returns what `tensorloupe run --repeat` reports, which adds the engine to the kernels."""
    inputs = {path.stem: {"file": path.name} for path in sorted(Path(folder).glob("input*.npy"))}
    experiment = Path(folder, "bench.loupe.json")
    experiment.write_text(json.dumps({"version": 1, "inputs": inputs, "steps": steps_of(workload)}))
    command = [str(BUILD / "tensorloupe"), "run", str(experiment), "--backend", "cpu", "--json",
               "--repeat", "3" if "soft" in workload else "51"]
    report = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return Timing(sum(step["ms"] for step in report["steps"].values()))


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 1 else f"{value:#.2g}"


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_heading(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")


def print_comparison(workload: str, timings: dict[str, Timing]) -> None:
    def text(runner: str) -> str:
        timing = timings.get(runner)
        return "" if not timing else figure(timing.ms) + ("" if timing.agrees else " (differs)")

    peers = sorted((name for name in timings if name not in OURS), key=lambda name: timings[name].ms)
    fastest = next((timings[name].ms for name in peers if timings[name].agrees), None)
    target = next((ratio for start, ratio in TARGETS.items() if workload.startswith(start)), None)
    ratio = fastest / timings["cpu"].ms if fastest else None
    goal = "" if not target else f"{target}×" + (", short" if ratio and ratio < target else "")
    print_row(workload, text("cpu"), text("run"), text("copy"), ", ".join(f"{name} {text(name)}" for name in peers),
              f"{figure(ratio)}×" if ratio else "", goal, text("opencl"))


def median_of(rounds: list[dict[str, Timing]]) -> dict[str, Timing]:
    """Each round times every runner, so that a slow spell of the machine touches them all."""
    names = dict.fromkeys(name for timings in rounds for name in timings)
    return {name: Timing(statistics.median(timings[name].ms for timings in rounds if name in timings),
                         all(timings[name].agrees for timings in rounds if name in timings)) for name in names}


def compare(workloads: list[str], pythons: list[str], count: int) -> bool:
    """Returns whether every result agreed with cpu's."""
    versions: dict[str, str] = {}
    interpreters = []
    for python in pythons:
        interpreters.append(Interpreter(python, versions))
        versions |= interpreters[-1].versions
    print(f"Median milliseconds of {count} rounds. The ratio is of the fastest peer that agrees to cpu.")
    print_heading("workload", "cpu", "run --repeat", "copy", "peers", "ratio", "target", "opencl")
    all_agree = True
    for workload in workloads:
        rounds: list[dict[str, Timing]] = []
        with tempfile.TemporaryDirectory() as folder:
            while len(rounds) < count:
                # A peer that takes seconds is timed once.
                slow = [name for name, timing in rounds[0].items() if timing.ms > 3000] if rounds else []
                runners = "|".join(name for name in ("cpu", "opencv", "copy", "opencl") if name not in slow)
                timings, context = run_kernels("peer_bench", f"^{workload}/({runners})/", f"--save={folder}",
                                               "--benchmark_min_time=0.2")
                if not rounds:
                    timings["run"] = time_from_outside(workload, folder)
                for interpreter in interpreters:
                    timings |= interpreter.time(workload, folder, slow)
                rounds.append(timings)
        timings = median_of(rounds)
        print_comparison(workload, timings)
        all_agree &= all(timing.agrees for timing in timings.values())
    versions |= {"opencv": context["opencv"], "OpenCL on": context["opencl"]}
    print(f"\n{context['num_cpus']} cores; " + "; ".join(f"{name} {version}" for name, version in versions.items()))
    return all_agree


def grow(workloads: list[str], count: int) -> None:
    print("At a tenth of each workload's size, at its size and at ten times. Memory includes the inputs.")
    print_heading("workload", "cpu, times the one before", "opencl", "cpu's peak MiB")

    def growth(workload: str, runner: str) -> tuple[str, list[Timing]]:
        flags = ["--benchmark_min_time=0.2"] + ["--no-opencl"] * (runner == "cpu")
        rounds = [[run_kernels("kernel_bench", f"^{workload}/{runner}/", f"--scale={scale}", *flags)[0][runner]
                   for scale in (0.1, 1, 10)] for _ in range(count)]
        ratios = (statistics.median(runs[size + 1].ms / runs[size].ms for runs in rounds) for size in (0, 1))
        return " / ".join(map(figure, ratios)), rounds[0]

    for workload in workloads:
        on_cpu, runs = growth(workload, "cpu")
        on_device = growth(workload, "opencl")[0] if workload.startswith("nms") and "soft" not in workload else ""
        print_row(workload, on_cpu, on_device, " / ".join(f"{run.peak_mib:,.0f}" for run in runs))


def grow_jobs(jobs: list[str], count: int) -> None:
    print_heading("job", "size", "seconds", "ratio", "target")
    for job in jobs:
        size = JOBS[job][1]
        with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
            small, large = time_job(job, size, Path(one), count), time_job(job, 10 * size, Path(other), count)
        print_row(job, f"{size:,} / {10 * size:,}", f"{small:.2f} / {large:.2f}", f"{figure(large / small)}×",
                  "at most 12×" + (", over" if large > 12 * small else ""))


def print_model(model: str, photo: str, pythons: list[str]) -> None:
    print_heading(Path(model).name, "ms")
    for name, ms in time_model(model, photo, pythons).items():
        print_row(name, figure(ms))


def print_results(program: Path, folder: Path, pythons: list[str], rounds: int) -> bool:
    """Returns whether every peer's twelve numbers agreed with ours."""
    peers = find_peers(pythons)
    runs = time_results(program, folder, peers, rounds)
    whole, plain = runs["evaluate --json"], runs["evaluate"]
    print_heading(f"{IMAGES:,} images", "seconds", "peak MiB", "times --json", "times the text", "target",
                  "largest difference")
    for name in ("evaluate --json", "evaluate"):
        print_row(name, f"{runs[name].seconds:.2f}", figure(runs[name].peak_mib), "", "", "", "")
    all_agree = True
    for peer, target in EVALUATE_TARGETS.items():
        if peer not in peers:
            print_row(peer, "absent", "", "", "", f"{target}×", "")
            continue
        run = runs[peer]
        gaps = [abs(ours - theirs) for ours, theirs in zip(whole.numbers, run.numbers, strict=True)]
        agrees, ratio = all(gap <= 1e-9 for gap in gaps), run.seconds / whole.seconds
        print_row(f"{peer} {peers[peer][1]}", f"{run.seconds:.2f}", figure(run.peak_mib), f"{figure(ratio)}×",
                  f"{figure(run.seconds / plain.seconds)}×", f"{target}×" + (", short" if ratio < target else ""),
                  f"{max(gaps):.0e}" + ("" if agrees else " (differs)"))
        all_agree &= agrees
    return all_agree


def print_results_growth(program: Path, folder: Path, rounds: int) -> None:
    print_heading(f"{IMAGES:,} / {10 * IMAGES:,} images", "seconds", "peak MiB", "ratio", "target")
    for name, as_json in (("evaluate --json", True), ("evaluate", False)):
        small, large = time_growth(program, folder, as_json, rounds)
        ratio = large.seconds / small.seconds
        print_row(name, f"{small.seconds:.2f} / {large.seconds:.2f}", f"{small.peak_mib:,.0f} / {large.peak_mib:,.0f}",
                  f"{figure(ratio)}×", "at most 12×" + (", over" if ratio > 12 else ""))


def print_photos(program: Path, folder: Path, model: str, photo: str) -> None:
    run, memory = time_photos(program, folder, model, photo)
    cores = len(os.sched_getaffinity(0))
    busy = run.cpu_seconds / (run.seconds * cores)
    early, late = memory.most_between(50, 100), memory.most_between(PHOTOS - 50, PHOTOS)
    print_heading(f"{Path(model).name} on {PHOTOS:,} photos", "measured", "target")
    print_row("photos a second", figure(PHOTOS / run.seconds), "")
    print_row(f"share of {cores} cores that is busy", f"{busy:.0%}", "85%" + (", short" if busy < 0.85 else ""))
    print_row("resident MiB with the helpers, after 50 photos", figure(early), "")
    print_row("the same, at the end", figure(late), "within 10%" + (", over" if late > 1.1 * early else ""))


def print_evaluation(parts: list[str], arguments: argparse.Namespace) -> None:
    program, folder, rounds = arguments.program, arguments.folder, arguments.rounds
    folder.mkdir(parents=True, exist_ok=True)
    agrees = "results" not in parts or print_results(program, folder, arguments.python or [sys.executable], rounds)
    if "growth" in parts:
        print_results_growth(program, folder, rounds)
    if "photos" in parts:
        print_photos(program, folder, *arguments.model)
    print(f"\nThe files are kept in {folder}.")
    if not agrees:
        sys.exit("A peer's twelve numbers differ from ours.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("table", nargs="?", choices=["peers", "growth", "model", "evaluate"], default="peers")
    parser.add_argument("--only", metavar="REGEX", default="",
                        help="the workloads to run; those of evaluate are results, growth and photos")
    parser.add_argument("--python", metavar="PATH", action="append",
                        help="an interpreter that has some of the frameworks; repeats (default: this one)")
    parser.add_argument("--model", nargs=2, metavar=("MODEL", "PHOTO"), default=SAMPLE,
                        help="what model and evaluate run (default: the sample detector)")
    parser.add_argument("--rounds", type=int, metavar="N", default=3, help="take the median of N (default: 3)")
    evaluate = parser.add_argument_group("for evaluate")
    evaluate.add_argument("--folder", type=Path, default=BUILD / "bench-evaluate",
                          help="where its 1.2 GB of files are made and kept (default: build/bench-evaluate)")
    evaluate.add_argument("--program", type=Path, metavar="PATH", default=PROGRAM, help="another build to time")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")

    def chosen(names: list[str]) -> list[str]:
        matching = [name for name in names if re.search(arguments.only, name)]
        return matching or parser.error(f"--only matches none of {', '.join(names)}")

    if arguments.table == "evaluate":
        print_evaluation(chosen(["results", "growth", "photos"]), arguments)
        return
    if arguments.table == "model":
        print_model(arguments.model[0], arguments.model[1], arguments.python or [])
        return

    listing = subprocess.check_output([BUILD / "tests/parity/kernel_bench", "--benchmark_list_tests", "--no-opencl"],
                                      text=True)
    workloads = list(dict.fromkeys(line.split("/")[0] for line in listing.split()))
    if arguments.table == "growth":
        names = chosen([*workloads, *JOBS, "nudges"])
        for table, known in ((grow, workloads), (grow_jobs, list(JOBS))):
            if own := [name for name in names if name in known]:
                table(own, arguments.rounds)
        if "nudges" in names:
            subprocess.run([BUILD / "tests/window_bench", "nudges"], check=True,
                           env={**os.environ, "QT_QPA_PLATFORM": "offscreen"})
    elif not compare(chosen(workloads), arguments.python or [sys.executable], arguments.rounds):
        sys.exit("Some results differ from cpu's.")


if __name__ == "__main__":
    main()
