"""Builds active schedules by the rule of Giffler and Thompson (1960), extended to a choice of machines.

Of all the options that could run next, one would end soonest. Its machine decides next, among the options
that could start there before that time. Some optimal schedule can always be built in this way.

Each machine keeps a queue of the options that wait for it, so that a step need not look at every job.
"""

import numpy as np
from numpy.typing import NDArray

from mctsplan import State
from mctsplan_envs.shop.tables import ShopTables

NEVER = 2**62
_NONE = -1


def start_of(shop: ShopTables, state: State, option: int) -> int:
    return max(state.job_ready[shop.job[option]], state.machine_ready[shop.machine[option]])


def can_go_next(shop: ShopTables, state: State, option: int) -> bool:
    """Whether an option in the deciding machine's queue is in the conflict set, and so may start next."""
    start, soonest = start_of(shop, state, option), state.soonest_end[state.machine]
    return start < soonest or start + shop.duration[option] == soonest


def start_option(shop: ShopTables, state: State, option: int) -> int:
    """Start `option` as early as possible, and find the machine that decides next. Returns when it ends."""
    operation, job, machine = shop.operation[option], shop.job[option], shop.machine[option]
    end = start_of(shop, state, option) + shop.duration[option]
    for rival in range(shop.first_option[operation], shop.first_option[operation + 1]):
        _leave_queue(shop, state, rival, end if rival == option else state.machine_ready[shop.machine[rival]])
    state.job_ready[job] = end
    state.next_operation[job] += 1
    state.done[machine] += 1
    state.actions[state.scheduled] = option
    state.scheduled += 1
    if operation + 1 < shop.first_operation[job + 1]:
        join_queues(shop, state, operation + 1)
    choose_machine(shop, state)
    return end


def join_queues(shop: ShopTables, state: State, operation: int) -> None:
    for option in range(shop.first_option[operation], shop.first_option[operation + 1]):
        machine = shop.machine[option]
        state.slot[option] = state.queue_end[machine]
        state.queue[state.queue_end[machine]] = option
        state.queue_end[machine] += 1
        end = start_of(shop, state, option) + shop.duration[option]
        state.soonest_end[machine] = min(state.soonest_end[machine], end)


def choose_machine(shop: ShopTables, state: State) -> None:
    chosen, soonest = 0, NEVER
    for machine in range(shop.machines):
        if state.soonest_end[machine] < soonest:
            chosen, soonest = machine, state.soonest_end[machine]
    state.machine = chosen


def _leave_queue(shop: ShopTables, state: State, option: int, free: int) -> None:
    """Take `option` out of the queue of its machine, which from now on is ready at `free`."""
    machine = shop.machine[option]
    was_soonest = start_of(shop, state, option) + shop.duration[option] == state.soonest_end[machine]
    state.queue_end[machine] -= 1
    filler = state.queue[state.queue_end[machine]]
    state.queue[state.slot[option]] = filler
    state.slot[filler] = state.slot[option]
    if was_soonest or free != state.machine_ready[machine]:
        state.machine_ready[machine] = free
        soonest = NEVER
        for slot in range(shop.queue_start[machine], state.queue_end[machine]):
            waiting = state.queue[slot]
            soonest = min(soonest, max(state.job_ready[shop.job[waiting]], free) + shop.duration[waiting])
        state.soonest_end[machine] = soonest


def make_active(shop: ShopTables, state: State, options: NDArray[np.int64]) -> None:
    """Overwrite any schedule's `options` with legal actions under which no operation ends later.

    The deciding machine takes the next operation of its sequence if it may. If not, that one starts too late
    to be delayed by the option that ends soonest, which thus fills the gap.
    """
    wanted = np.full(shop.machines, _NONE, np.int64)
    follower = np.full(len(shop.duration), _NONE, np.int64)
    for rank in range(len(options) - 1, -1, -1):
        option = options[rank]
        follower[option] = wanted[shop.machine[option]]
        wanted[shop.machine[option]] = option
    for rank in range(len(options)):
        option = wanted[state.machine]
        while option != _NONE and shop.operation[option] < state.next_operation[shop.job[option]]:
            option = follower[option]
        wanted[state.machine] = option
        waits = option != _NONE and shop.operation[option] == state.next_operation[shop.job[option]]
        options[rank] = option if waits and can_go_next(shop, state, option) else _soonest_option(shop, state)
        start_option(shop, state, options[rank])


def _soonest_option(shop: ShopTables, state: State) -> int:
    slot = shop.queue_start[state.machine]
    while True:
        option = state.queue[slot]
        if start_of(shop, state, option) + shop.duration[option] == state.soonest_end[state.machine]:
            return option
        slot += 1
