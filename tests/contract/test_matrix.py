"""Every algorithm in every kind of problem: it plays legally, or is refused for a trait that is lacking."""

import gymnasium as gym
import numpy as np
import pytest

from mctsplan import Budget, Planner, ProblemError, State
from mctsplan.algorithms.presets import PRESETS


class Walk:
    """Four steps along a line, for a reward that grows to the right."""

    action_space = gym.spaces.Discrete(3)

    def initial_state(self, rng):
        return State(place=0.0, time=0)

    def step(self, state, action):
        return self.move(state, action - 1)

    def move(self, state, stride):
        state.place, state.time = state.place + stride, state.time + 1
        return state.place, state.time == 4


class MaskedWalk(Walk):
    def legal_actions(self, state, out):
        out[:2] = 0, 2
        return 2


class SlipperyWalk(MaskedWalk):
    def step(self, state, action, rng):
        return self.move(state, (action - 1) * rng.outcome((0.2, 0.8)))


class Glide(Walk):
    action_space = gym.spaces.Box(-1, 1, (1,))

    def step(self, state, action):
        return self.move(state, action[0])


class WindyGlide(Glide):
    def step(self, state, action, rng):
        return self.move(state, action[0] + 0.1 * rng.normal())


class Race(MaskedWalk):
    players, stake = 2, 4.0

    def player(self, state):
        return state.time % self.players

    def move(self, state, stride):
        shares = np.where(np.arange(self.players) == self.player(state), 1.0, -1.0)
        return tuple(stride * shares), Walk.move(self, state, stride)[1]


class DiceRace(Race):
    step = SlipperyWalk.step


class RaceOfThree(Race):
    players, stake = 3, None


class Fog(SlipperyWalk):
    partially_observed, observation_space = True, gym.spaces.Discrete(2)

    def observe(self, state):
        return int(state.place > 0)


class Haze(WindyGlide):
    partially_observed, observation_space = True, gym.spaces.Box(-np.inf, np.inf, (1,))

    def observe(self, state):
        return np.array([state.place])

    def likelihood(self, state, observation):
        return float(np.exp(-((observation[0] - state.place) ** 2)))


class Cards(Race):
    partially_observed, observation_space = True, gym.spaces.Discrete(5)

    def observe(self, state, player):
        return state.time

    def resample(self, state, rng):
        state.place = float(rng.integers(3))


TRAITS = {
    Walk: "listed alone certain observed",
    MaskedWalk: "listed alone certain observed",
    SlipperyWalk: "listed alone observed",
    Glide: "alone certain observed continuous",
    WindyGlide: "alone observed continuous",
    Race: "listed two certain observed",
    DiceRace: "listed two observed",
    RaceOfThree: "listed certain observed",
    Fog: "listed alone hidden",
    Haze: "alone hidden likelihood continuous",
    Cards: "listed two hidden",
}
NEEDS = {
    **dict.fromkeys(["auto", "random", "flat", "open-loop"], ""),
    **dict.fromkeys(["dpw", "puct", "gumbel"], "observed"),
    **dict.fromkeys(
        ["anneal", "beam", "best-first", "nmcs", "nmcts", "nrpa"], "observed listed alone certain"
    ),
    **dict.fromkeys(["ismcts", "determinised"], "hidden listed"),
    **dict.fromkeys(["cem", "mppi", "fitted-q"], "observed alone"),
    "feedback": "observed alone continuous",
    "uct": "observed listed",
    "alpha-beta": "observed listed two certain",
    "pbvi": "hidden alone listed",
    "pomcp": "hidden alone",
    "pomcpow": "hidden alone likelihood",
}
WORDS = {
    "observed": "needs a fully observed state",
    "hidden": "needs a hidden state",
    "listed": "actions that can be listed",
    "continuous": "needs continuous actions",
    "alone": "needs a single player",
    "two": "needs two players",
    "certain": "has chance",
    "likelihood": "needs a likelihood",
}


@pytest.mark.parametrize("name", PRESETS)
@pytest.mark.parametrize("kind", TRAITS)
def test_it_works_or_names_the_missing_trait(kind, name):
    missing = set(NEEDS[name].split()) - set(TRAITS[kind].split())
    if missing:
        with pytest.raises(ProblemError, match="|".join(WORDS[trait] for trait in missing)):
            Planner(kind(), name)
        return
    model = kind()
    result = Planner(model, name, seed=0).plan(Budget(simulations=150))
    assert model.action_space.contains(result.action)
    assert result.policy.sum() == pytest.approx(1)
    assert name == "random" or np.ravel(result.action)[0] > (1 if "listed" in TRAITS[kind] else 0)
