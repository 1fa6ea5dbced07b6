"""The shop floor as text, and the work done so far as a Gantt chart."""

import numpy as np
from numpy.typing import NDArray

from mctsplan import State
from mctsplan_envs.shop.gantt import job_colour
from mctsplan_envs.uncertain_shop.tables import NONE, UncertainShopTables

_WIDTH, _HEIGHT = 720, 360
_INK, _CHOOSING = (20, 35, 60), (255, 243, 205)


def describe(shop: UncertainShopTables, state: State) -> str:
    jobs, machines = shop.instance.job_names, shop.instance.machine_names
    lines = [f"time {state.time:,.10g}, {state.unfinished:,} of {shop.operations:,} operations unfinished"]
    for machine, operation in enumerate(state.running):
        if operation != NONE:
            status = f"job {jobs[shop.job[operation]]} since {state.start[operation]:,.10g}"
        elif machine == state.machine and state.unfinished:
            status = "to choose"
        else:
            status = "idle" if state.free[machine] else "waiting"
        queue = ", ".join(str(jobs[job]) for job in np.flatnonzero(state.arrived & (state.needs == machine)))
        lines.append(f"machine {machines[machine]}: {status}{f'; queue {queue}' if queue else ''}")
    return "\n".join(lines)


def draw(shop: UncertainShopTables, state: State) -> NDArray[np.uint8]:
    """A row a machine and a colour a job. The line is the present, and the tinted row is to choose."""
    row = 2 * max(_HEIGHT // (2 * shop.machines), 2)  # even: video encoders refuse an odd height
    pixels = np.full((shop.machines, row, _WIDTH, 3), 255, np.uint8)
    if state.unfinished:
        pixels[state.machine] = _CHOOSING

    origin = shop.release.min()
    busiest = max(np.bincount(owner, shop.mean_duration).max() for owner in (shop.machine, shop.job))
    span = max(shop.release.max() - origin + 1.8 * busiest, state.time - origin) or 1.0

    def column(time: float) -> int:
        return round((min(time, state.time) - origin) / span * (_WIDTH - 1))

    ends = state.start + shop.duration * shop.factors[state.stage]
    for operation in np.flatnonzero(np.arange(shop.operations) < state.operation[shop.job]):
        left, right = column(state.start[operation]), column(ends[operation])
        bar = pixels[shop.machine[operation], row // 8 : row - row // 8, left : right + 1]
        bar[:] = _INK
        bar[1:-1, 1:-1] = np.multiply(job_colour(shop.job[operation]), 255)
    pixels[:, :, column(state.time)] = _INK
    return pixels.reshape(-1, _WIDTH, 3)
