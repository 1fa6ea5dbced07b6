"""A schedule under way: as an observation, as text and as pixels."""

import numpy as np
from numpy.typing import NDArray

from mctsplan import State
from mctsplan_envs.shop.gantt import job_colour
from mctsplan_envs.shop.instance import Entry
from mctsplan_envs.shop.schedule import list_by_machine
from mctsplan_envs.shop.tables import ShopTables

FEATURES = 8
_WIDTH, _MOST_HEIGHT, _TALLEST_ROW = 640, 640, 32
_PAPER, _LANE, _INK = 255, 238, 60


def observe(shop: ShopTables, state: State) -> NDArray[np.float32]:
    """[options, FEATURES], each from 0 to 1."""
    horizon = shop.instance.horizon * shop.ticks_per_unit or 1.0
    next_operation = state.next_operation[shop.job]
    done = shop.operation < next_operation
    start = np.maximum(state.job_ready[shop.job], state.machine_ready[shop.machine])
    columns = [
        shop.operation == next_operation,
        done,
        shop.duration / (shop.duration.max() or 1),
        shop.work_after / (shop.job_work.max() or 1),
        np.where(done, 0, start / horizon),
        state.work_left[shop.machine] / horizon,
        shop.due[shop.job] / horizon,
        shop.weights[shop.job] / (shop.weights.max() or 1),
    ]
    return np.clip(np.stack(columns, axis=1), 0, 1).astype(np.float32)


def describe(shop: ShopTables, state: State) -> str:
    instance = shop.instance
    entries = [
        Entry(instance.job_names[job], number, instance.machine_names[machine], start, end)
        for job, number, machine, start, end in _started(shop, state)
    ]
    progress = f"{state.scheduled} of {shop.operations} operations"
    cost = f"{instance.objective} {state.cost / shop.ticks_per_unit:.13g}"
    return f"{progress}, {cost}\n{list_by_machine(instance, entries)}"


def draw(shop: ShopTables, state: State) -> NDArray[np.uint8]:
    """A Gantt chart. Its time scale is fixed, unless the schedule grows beyond it."""
    row = min(max(_MOST_HEIGHT // shop.machines, 2), _TALLEST_ROW)
    margin = row // 8
    pixels = np.full((row * shop.machines, _WIDTH, 3), _PAPER, np.uint8)
    lanes = pixels.reshape(shop.machines, row, _WIDTH, 3)[:, margin : row - margin]
    lanes[:] = _LANE
    usual = 1.5 * max((shop.release + shop.job_work).max(), shop.shortest.sum() / shop.machines)
    scale = (_WIDTH - 1) * shop.ticks_per_unit / (max(usual, state.machine_ready.max()) or 1)
    for job, _, machine, start, end in _started(shop, state):
        left, right = round(start * scale), round(end * scale)
        lanes[machine, :, left:right] = np.multiply(job_colour(job), 255)
        lanes[machine, :, [left, right]] = _INK
    return pixels


def _started(shop: ShopTables, state: State) -> list[tuple[int, int, int, float, float]]:
    """The job, operation, machine, start and end of each action so far."""
    options = state.actions[: state.scheduled]
    machines, starts, ends = shop.timescale.timetable(options.tolist())
    return [
        (job, operation - shop.first_operation[job], machines[operation], starts[operation], ends[operation])
        for job, operation in zip(shop.job[options].tolist(), shop.operation[options].tolist(), strict=True)
    ]
