"""How well `mctsplan solve` keeps to its time, and its peak memory: at usual sizes and at ten times those.

Each run is a new process, timed from outside. The large instances are generated.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from measure import machine

USUAL = [
    "jobshop/ta71",
    "flexible/Mk10.fjs",
    "tsp/pr1002.tsp",
    "cvrp/X-n1001-k43.vrp",
    "vrptw/R201.txt",
    "samegame/problem01.txt",
]


def large_files(rng: np.random.Generator) -> Iterator[tuple[str, list[str]]]:
    jobs = [
        f"{job},{machine},{rng.integers(1, 100)}" for job in range(200) for machine in rng.permutation(100)
    ]
    yield "shop-200x100.csv", ["job,machine,duration", *jobs]
    points = rng.integers(0, 10_000, (10_000, 2))
    yield "tour-10000.csv", ["x,y", *(f"{x},{y}" for x, y in points)]
    stops = [f"{x},{y},{rng.integers(1, 20)},200" for x, y in points[1:]]
    yield "routes-10000.csv", ["x,y,demand,capacity", "5000,5000,0,200", *stops]
    opens = rng.integers(8_000, 60_000, 1_000)
    stops = [
        f"{x},{y},5,100,{start},{start + 6_000},300" for (x, y), start in zip(points, opens, strict=False)
    ]
    yield (
        "windows-1000.csv",
        ["x,y,demand,capacity,earliest,latest,service", "5000,5000,0,100,0,80000,0", *stops],
    )
    yield "board-48x48.txt", ["48 48 5", *("".join(rng.choice(list("ABCDE"), 48)) for _ in range(48))]


def run(path: Path, seconds: float, interrupt_after: float | None = None) -> tuple[float, float, dict]:
    """The seconds to the exit, from the start or from Ctrl-C; the peak in MB; the answer."""
    command = [
        sys.executable,
        "-m",
        "mctsplan",
        "solve",
        path,
        f"--seconds={seconds}",
        "--workers=2",
        "--json",
    ]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        if interrupt_after:
            time.sleep(interrupt_after)
            started = time.perf_counter()
            process.send_signal(signal.SIGINT)
        answer = json.loads(process.stdout.read())
        peak = os.wait4(process.pid, 0)[2].ru_maxrss / 1024
    return time.perf_counter() - started, peak, answer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seconds", type=float, default=10)
    arguments = parser.parse_args()
    print(f"{machine()}\n\n| | seconds | MB | objective | ended by | seconds after Ctrl-C |")
    with tempfile.TemporaryDirectory() as folder:
        paths = [arguments.data / name for name in USUAL]
        for name, lines in large_files(np.random.default_rng(0)):
            paths.append(Path(folder, name))
            paths[-1].write_text("\n".join(lines) + "\n")
        for path in paths:
            run(path, 0.1)  # compiles
            seconds, peak, answer = run(path, arguments.seconds)
            delay = "" if answer["optimal"] else f"{run(path, 60, interrupt_after=4)[0]:.2f}"
            cells = (
                f"{seconds:.2f} | {peak:.0f} | {answer['objective']:.8g} | {answer['stop_reason']} | {delay}"
            )
            print(f"| {path.stem} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
