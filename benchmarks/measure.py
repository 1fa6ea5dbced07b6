"""What the benchmarks share: intervals, paired timing and the description of the machine."""

import platform
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path

import numpy as np

from mctsplan.cli.match.rating import rating_of


def mean_with_interval(samples: Sequence[float], digits: int = 3) -> str:
    """The mean and the half-width of its 95% interval, by Student's t."""
    count = len(samples)
    t = 1.96 + 2.4 / (count - 1) + 3.2 / (count - 1) ** 2  # within 2% of the tables from 4 samples on
    return f"{np.mean(samples):.{digits}f} ± {t * np.std(samples, ddof=1) / np.sqrt(count):.{digits}f}"


def score_with_interval(wins: int, draws: int, losses: int) -> str:
    """In percent, with a draw as half a point."""
    rating = rating_of(wins, draws, losses)
    return "{:.1f} ({:.0f} to {:.0f})".format(
        *(100 * share for share in (rating.score, *rating.score_interval))
    )


def race(title: str, ours: Callable[[int], float], peer: Callable[[int], float], rounds: int) -> None:
    """Print the ratio of two rates. They are measured in turn, so that both meet the same machine."""
    ours(0), peer(0)
    rates = np.array([(ours(seed), peer(seed)) for seed in range(1, rounds + 1)])
    own, other = np.median(rates, axis=0)
    ratio = mean_with_interval(rates[:, 0] / rates[:, 1], 2)
    print(f"| {title} | {own:,.0f} | {other:,.0f} | {ratio} | {rounds} |", flush=True)


def machine(*packages: str) -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    processor = next(
        (line.split(":")[1].strip() for line in lines if "model name" in line), platform.machine()
    )
    versions = [f"{name} {version(name)}" for name in ("numba", "gymnasium", *packages)]
    return ", ".join([processor, f"Python {platform.python_version()}", *versions])
