"""The planners that anyone would write first. Each optimises a sequence of actions, and plays its first."""

import numpy as np

from .simulator import Choices, Simulator


class Baseline:
    """Plans in a `Simulator`, `lookahead` steps ahead, with at most the given steps for each decision."""

    def __init__(self, problem, seed, lookahead=None):
        self.rng = np.random.default_rng([seed, 1])
        self.simulator = Simulator(problem, np.random.default_rng([seed, 2]))
        self.encoding = self.simulator.encoding
        self.lookahead, self.noisy = lookahead or problem.lookahead, problem.noisy
        self.best = self.encoding.sample(self.rng, self.lookahead)

    def decide(self, env, steps):
        """Return the action to play in the environment's present state."""
        self.simulator.start(env, steps)
        plan = self.search()
        self.best = np.concatenate([self.best[1:], self.best[-1:]])
        return next(self.encoding.decode(plan, env))

    def search(self):
        """Return a plan. It may keep one as `best`, which the next decision finds shifted by a step."""
        raise NotImplementedError

    def affordable(self):
        """Return how many more whole plans the budget allows."""
        return self.simulator.steps_left // self.lookahead


class RandomPlay(Baseline):
    """A uniformly random legal action."""

    def decide(self, env, steps):
        if mask := getattr(env.unwrapped, "action_masks", None):
            return self.encoding.actions[self.rng.choice(mask().nonzero()[0])]
        return next(self.encoding.decode(self.encoding.sample(self.rng, 1), env))


class Shooting(Baseline):
    """The best of many random plans and the last decision's, each played once."""

    def search(self):
        most = self.simulator.play(self.best) if self.affordable() else 0.0
        while self.affordable():
            for plan in self.encoding.sample(self.rng, self.affordable(), self.lookahead):
                if (total := self.simulator.play(plan)) > most:
                    most, self.best = total, plan
        return self.best


class Rollouts(Baseline):
    """Each first action, followed by the same random actions under the same random numbers."""

    def search(self):
        firsts = self.encoding.spread(self.rng)[: self.simulator.steps_left]
        length = min(self.lookahead, self.simulator.steps_left // len(firsts))
        totals = np.zeros(len(firsts))
        while self.simulator.steps_left >= length * len(firsts):
            plans = np.repeat(self.encoding.sample(self.rng, 1, length), len(firsts), axis=0)
            plans[:, 0] = firsts
            totals += self.simulator.returns(plans)
        return firsts[[totals.argmax()]]


class Categorical:
    """A distribution over plans of finitely many actions, independent from step to step."""

    def __init__(self, lookahead, count):
        self.chances = np.full((lookahead, count), 1 / count)

    def sample(self, rng, count):
        draws = rng.random((count, len(self.chances), 1))
        return (draws > self.chances.cumsum(axis=1)[:, :-1]).sum(axis=-1)

    def fit(self, plans, weights):
        seen = np.tensordot(weights, np.eye(self.chances.shape[1])[plans], 1)
        self.chances = (self.chances + seen) / 2

    def centre(self):
        return self.chances.argmax(axis=1)

    def shift(self):
        """Move on by a step, and forget a part of what was learned."""
        uniform = 1 / self.chances.shape[1]
        self.chances[:-1] = 0.7 * self.chances[1:] + 0.3 * uniform
        self.chances[-1] = uniform


class Gaussian:
    """A normal distribution over plans of vectors, with noise that is correlated in time, as in iCEM."""

    def __init__(self, lookahead, size, deviation):
        self.mean = np.zeros((lookahead, size))
        self.deviation = self.first_deviation = deviation

    def sample(self, rng, count):
        lookahead, size = self.mean.shape
        frequencies = np.maximum(np.fft.rfftfreq(lookahead), 1 / lookahead)
        real, imaginary = rng.standard_normal((2, count, size, len(frequencies))) / np.sqrt(frequencies)
        noise = np.fft.irfft(real + 1j * imaginary, lookahead).swapaxes(1, 2)
        return np.clip(self.mean + self.deviation * noise / np.sqrt(np.mean(noise**2)), -1, 1)

    def fit(self, plans, weights):
        mean = np.tensordot(weights, plans, 1)
        self.deviation = 0.1 * self.deviation + 0.9 * np.sqrt(np.tensordot(weights, (plans - mean) ** 2, 1))
        self.mean = 0.1 * self.mean + 0.9 * mean

    def centre(self):
        return self.mean

    def shift(self):
        self.mean[:-1] = self.mean[1:]
        self.deviation = self.first_deviation


class CrossEntropy(Baseline):
    """Rounds of sampling plans and refitting their distribution to the best fifth, warm-started.

    Under noise, a round's plans are averaged over common futures, and the distribution's centre is played,
    since the best plan may only have been lucky. The best plan and the centre enter each round, except for
    discrete actions under noise, where they would crowd out the few other plans.
    """

    deviation = 0.5

    def __init__(self, problem, seed, lookahead=None):
        super().__init__(problem, seed, lookahead)
        self.discrete = isinstance(self.encoding, Choices)
        if self.discrete:
            self.distribution, self.rounds = Categorical(self.lookahead, len(self.encoding.actions)), 5
        else:
            self.distribution, self.rounds = Gaussian(self.lookahead, self.encoding.size, self.deviation), 3

    def search(self):
        size = max(self.affordable() // self.rounds, min(self.affordable(), 8), 3)
        # Plans that end the episode early leave steps for further rounds.
        while (simulations := min(size, self.affordable())) >= max(size / 2, 3):
            futures = max(int(np.sqrt(simulations) / 2), 1) if self.noisy else 1
            plans = self.distribution.sample(self.rng, simulations // futures)
            if not (self.noisy and self.discrete):
                plans[:2] = self.best, self.distribution.centre()
            totals = sum(self.simulator.returns(plans) for _ in range(futures))
            self.best = plans[totals.argmax()]
            weights = self.weigh(totals)
            self.distribution.fit(plans, weights / weights.sum())
        plan = self.distribution.centre().copy() if self.noisy else self.best
        self.distribution.shift()
        return plan

    def weigh(self, totals):
        """Return the weight of each plan in the refit."""
        weights = np.zeros(len(totals))
        weights[np.argsort(-totals, kind="stable")[: max(len(totals) // 5, 2 if self.discrete else 3)]] = 1
        return weights


class PathIntegral(CrossEntropy):
    """MPPI: one round, in which every plan counts by the exponential of its scaled return."""

    deviation = 0.3

    def __init__(self, problem, seed, lookahead=None):
        super().__init__(problem, seed, lookahead)
        self.rounds = 1

    def weigh(self, totals):
        return np.exp(10 * (totals - totals.max()) / (np.ptp(totals) or 1))


RANDOM = "random-play"
BASELINES = {
    RANDOM: RandomPlay,
    "shooting": Shooting,
    "crn-rollouts": Rollouts,
    "plain-cem": CrossEntropy,
    "plain-mppi": PathIntegral,
}
"""By names that none of mctsplan's algorithms has. NAME@12 looks 12 steps ahead."""
