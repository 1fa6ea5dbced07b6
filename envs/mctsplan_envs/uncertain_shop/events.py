"""How time passes on the shop floor.

No duration is drawn in advance. A running operation is checked whenever it could end, and only then is it
drawn whether it does. With factors 0.6, 1 and 1.4, equally likely, and a stated duration of 10:

    start ──────► 6 ──────► 10 ──────► 14
          stage 0 │ stage 1 │  stage 2 │
               ends: 1/3  ends: 1/2   ends
"""

import math

from mctsplan import Random, State
from mctsplan_envs.uncertain_shop.tables import NONE, UncertainShopTables

_MULTIPLIER, _LOW_63_BITS = 0x5851F42D4C957F2D, 2**63 - 1


def run_to_next_choice(shop: UncertainShopTables, state: State, rng: Random) -> bool:
    """Advance the shop until a machine has a choice, or all work is done. Return True in the latter case."""
    while state.unfinished:
        for machine in range(shop.machines):
            if state.queued[machine] * state.free[machine]:
                if state.queued[machine] > 1 or may_wait(shop, state, machine):
                    state.machine = machine
                    return False
                start(shop, state, first_in_queue(state, machine))
        pass_time(shop, state, rng)
    return True


def may_wait(shop: UncertainShopTables, state: State, machine: int) -> bool:
    """Whether a job is expected at the machine before it could expect to finish any that is there."""
    if state.queued[machine] == state.wanted[machine]:
        return False
    arrival = end = math.inf
    for job in range(shop.jobs):
        if state.needs[job] == machine:
            if state.arrived[job]:
                end = min(end, state.time + shop.mean_duration[state.operation[job]])
            else:
                arrival = min(arrival, state.arrival[job])
    return arrival < end


def first_in_queue(state: State, machine: int) -> int:
    job = 0
    while not ((state.needs[job] == machine) & state.arrived[job]):
        job += 1
    return job


def start(shop: UncertainShopTables, state: State, job: int) -> None:
    operation, machine = state.operation[job], state.needs[job]
    state.start[operation], state.running[machine], state.free[machine] = state.time, operation, False
    state.queued[machine] -= 1
    state.wanted[machine] -= 1
    state.operation[job], state.arrived[job] = operation + 1, False
    state.needs[job] = shop.next_machine[operation]
    if state.needs[job] != NONE:
        state.wanted[state.needs[job]] += 1
    schedule_check(shop, state, machine)
    if state.next_check[machine] < state.next_check[state.soonest]:
        state.soonest = int(machine)


def schedule_check(shop: UncertainShopTables, state: State, machine: int) -> None:
    """Note when the machine's operation could next end, and when it is expected to."""
    operation = state.running[machine]
    began, duration, stage = state.start[operation], shop.duration[operation], state.stage[operation]
    state.next_check[machine] = began + duration * shop.factors[stage]
    state.arrival[shop.job[operation]] = began + duration * shop.mean_factors[stage]


def pass_time(shop: UncertainShopTables, state: State, rng: Random) -> None:
    """Advance to the next time at which a job is released or an operation ends, and handle those events."""
    moved = False
    while True:
        release = shop.release_times[state.released]
        time = min(release, state.next_check[state.soonest])
        if moved and time > state.time:
            return
        state.time = float(time)
        if release == time:
            release_job(shop, state)
            moved = True
        else:
            moved |= check_machine(shop, state, state.soonest, rng)


def release_job(shop: UncertainShopTables, state: State) -> None:
    arrive(state, shop.release_order[state.released])
    state.released += 1


def check_machine(shop: UncertainShopTables, state: State, machine: int, rng: Random) -> bool:
    """Returns whether the machine's operation ends now."""
    operation = state.running[machine]
    ends = shop.ends_now(operation, state.stage[operation], rng)
    hash_event(state, int(ends))
    if ends:
        state.running[machine], state.next_check[machine], state.free[machine] = NONE, math.inf, True
        state.unfinished -= 1
        arrive(state, shop.job[operation])
    else:
        state.stage[operation] += 1
        schedule_check(shop, state, machine)
    soonest, time = 0, math.inf
    for other in range(shop.machines):
        if state.next_check[other] < time:
            soonest, time = other, state.next_check[other]
    state.soonest = soonest
    return ends


def arrive(state: State, job: int) -> None:
    machine = state.needs[job]
    state.arrived[job], state.arrival[job] = True, state.time
    if machine != NONE:
        state.queued[machine] += 1
        state.free[machine] = state.running[machine] == NONE  # it may have been waiting


def hash_event(state: State, event: int) -> None:
    """Add an action or an outcome to the hash of the history. The history determines the whole state."""
    state.history = ((state.history ^ state.history >> 29) * _MULTIPLIER + event + 1) & _LOW_63_BITS
