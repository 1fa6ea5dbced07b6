"""Small shops with every awkward trait, and their optima found without the model."""

import math
import random
from functools import cache

import numpy as np

DURATIONS = ([0, 0, 1, 2], range(1, 30), [0, 0.1, 0.2, 0.3, 1.25, 2.7], [1 / 3, 2 / 7, math.pi, 1.0])


def random_shop(seed, jobs=3, length=3, machines=3, durations=None):
    """The arguments of a JobShop: perhaps flexible, with repeated machines, zeros, fractions and dates."""
    rng = random.Random(seed)
    durations, choices = durations or rng.choice(DURATIONS), rng.choice([1, 2])

    def operation():
        return {m: rng.choice(durations) for m in rng.sample(range(machines), rng.randint(1, choices))}

    shop = {"jobs": [[operation() for _ in range(rng.randint(length // 2, length))] for _ in range(jobs)]}
    if rng.random() < 0.5:
        shop["release"] = [2 * rng.choice(durations) for _ in range(jobs)]
    if rng.random() < 0.5:
        due = [length * rng.choice(durations) - 1 for _ in range(jobs)]
        shop["objective"], shop["due"] = "tardiness", [*due[:-1], rng.choice([None, due[-1]])]
        shop["weights"] = [rng.choice([0, 1, 1, 2.5, 4]) for _ in range(jobs)]
    return shop


def brute_force(jobs, objective="makespan", release=None, due=None, weights=None):
    """The least objective over every order of the operations and every choice of machines."""

    @cache
    def best(progress, ready, free):
        costs = []
        for job, operations in enumerate(jobs):
            for machine, duration in (*operations, {})[progress[job]].items():
                end = max(ready[job], free[machine]) + duration
                after = put(progress, job, progress[job] + 1), put(ready, job, end), put(free, machine, end)
                costs.append(best(*after))
        if costs:
            return min(costs)
        if objective == "makespan":
            return max(ready)
        return sum(
            w * max(0, end - d) for w, end, d in zip(weights, ready, due, strict=True) if d is not None
        )

    def put(values, index, value):
        return (*values[:index], value, *values[index + 1 :])

    machines = 1 + max(machine for job in jobs for operation in job for machine in operation)
    return best((0,) * len(jobs), tuple(release or [0] * len(jobs)), (0,) * machines)


def legal(model, state):
    out = np.empty(model.action_space.n, np.int64)
    return out[: model.legal_actions(state, out)].tolist()


def any_schedule(model, rng):
    """Options in a random order that respects the jobs, and so seldom an active schedule."""
    turns, following = rng.permutation(model.instance.job), model.first_operation.copy()
    options = []
    for job in turns:
        options.append(rng.integers(*model.first_option[following[job] : following[job] + 2]))
        following[job] += 1
    return np.array(options)
