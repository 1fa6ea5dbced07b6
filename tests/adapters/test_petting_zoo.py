"""Planning in PettingZoo's AEC environments."""

import importlib
import random
import threading
import time

import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete

import mctsplan
from mctsplan import Budget, Planner, ProblemError, SnapshotError, plan_together
from mctsplan.adapters.python_state.digests import digest
from mctsplan_envs import TicTacToe

pettingzoo = pytest.importorskip("pettingzoo")
wrappers = pytest.importorskip("pettingzoo.utils.wrappers")


def classic(name, *actions, **keywords):
    pytest.importorskip("pygame")
    env = importlib.import_module(f"pettingzoo.classic.{name}.{name}").env(**keywords)
    return started(env, *actions)


def started(env, *actions, seed=0):
    env.reset(seed=seed)
    for action in actions:
        env.step(action)
    return env


class Turns(pettingzoo.AECEnv):
    """Agents move in turn. `play` gives the rewards, and takes agents out."""

    def __init__(self, *spaces):
        self.metadata = {"name": type(self).__name__}
        self.possible_agents = [f"agent_{seat}" for seat in range(len(spaces))]
        self.spaces = dict(zip(self.possible_agents, spaces, strict=True))

    def action_space(self, agent):
        return self.spaces[agent]

    def observe(self, agent):
        return self.time

    def reset(self, seed=None, options=None):
        self.rng, self.time, self.agents = np.random.default_rng(seed), 0, list(self.possible_agents)
        self.agent_selection = self.agents[0]
        self.rewards, self._cumulative_rewards = (dict.fromkeys(self.agents, 0) for _ in range(2))
        self.terminations, self.truncations = (dict.fromkeys(self.agents, False) for _ in range(2))
        self.infos = {agent: {} for agent in self.agents}

    def step(self, action):
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        assert action in self.spaces[agent]
        self.rewards = dict(zip(self.agents, self.play(action), strict=True))
        self.time += 1
        self.agent_selection = self.agents[(self.agents.index(agent) + 1) % len(self.agents)]
        self._accumulate_rewards()
        self._deads_step_first()

    def end(self):
        self.truncations = dict.fromkeys(self.agents, True)


class Relay(Turns):
    """Each agent earns its action, the last at the second's cost. The first leaves after its turn."""

    def __init__(self):
        super().__init__(Discrete(2), Discrete(3, start=1), Discrete(4))

    def play(self, action):
        if self.time == 0:
            self.terminations["agent_0"] = True
            return action, 0, 0
        if self.time == 2:
            self.end()
        return (action, 0) if self.time == 1 else (-action, action)


class Bet(Turns):
    """After `wait` idle turns: pass, or call a coin."""

    stake = 1

    def __init__(self, toss=lambda env: env.rng.random(), wait=0):
        super().__init__(Discrete(3), Discrete(3))
        self.toss, self.wait = toss, wait

    def play(self, action):
        if self.time < self.wait:
            if action != 2:
                self.end()
            return (0, 0) if action == 2 else ((-1, 1), (1, -1))[self.time % 2]
        self.end()
        prize = 0.25 if action == 2 else 1 if action == (self.toss(self) < 0.5) else -1
        return prize, -prize


@pytest.mark.parametrize("seed", [6, 9])
def test_chance_that_first_shows_in_a_worker_or_in_company_is_no_error(seed):
    assert Planner(started(Bet(wait=8)), seed=seed, workers=2).plan(Budget(simulations=50)).proven is None
    planner = Planner(started(Bet(wait=8)), "puct", evaluator=lambda _: (None, None), seed=seed)
    assert plan_together([planner], Budget(simulations=300))[0].simulations == 300


def test_a_classic_game_is_solved_and_left_as_it_was():
    env = classic("tictactoe", 0, 1, 4)
    before = digest(env)
    result = Planner(env, seed=0).plan(Budget(simulations=2_000))
    assert (result.proven, result.simulator) == ("loss", "a private copy")
    assert digest(env) == before


def test_a_whole_game_in_the_usual_loop():
    env, returns = classic("tictactoe"), {}
    planner = Planner(env, budget=Budget(simulations=100), seed=0)
    for agent in env.agent_iter():
        observation, returns[agent], terminated, _, _ = env.last()
        if terminated:
            with pytest.raises(ProblemError, match="already finished"):
                planner.plan()
            env.step(None)
        else:
            env.step(planner.plan().action if agent == "player_2" else observation["action_mask"].argmax())
    assert returns == {"player_1": -1, "player_2": 1}


def test_the_tree_is_kept():
    env = classic("tictactoe", 4)
    planner = Planner(env, "uct", budget=Budget(simulations=100), seed=0)
    env.step(action := planner.plan().action)
    planner.advance(action)
    assert planner.plan().visits.sum() > 105


def test_a_wrapper_changes_the_rewards_and_hides_the_stake():
    class Misere(wrappers.BaseWrapper):
        @property
        def rewards(self):
            return {agent: -3 * reward for agent, reward in self.env.rewards.items()}

    result = Planner(Misere(classic("tictactoe", 0, 3, 1, 4)), seed=0).plan(Budget(simulations=100))
    assert result.q_values[list(result.actions).index(2)] == -3
    assert "solver" not in result.algorithm


def test_agents_with_their_own_actions_leave_in_turn():
    env = started(wrappers.OrderEnforcingWrapper(Relay()))
    planner = Planner(env, "uct:backup=bellman", budget=Budget(simulations=100), seed=0)
    assert (planner.plan().action, planner.plan().value) == (1, 1)
    env.step(1)
    with pytest.raises(ProblemError, match=r"'agent_0' is out .*step\(None\)"):
        planner.plan()
    env.step(None)
    result = planner.plan()
    assert dict(zip(result.actions, result.q_values, strict=True)) == pytest.approx(
        {1: -2, 2: -1, 3: 0}, abs=1e-6
    )


SHARED = np.random.default_rng(0)


@pytest.mark.parametrize(
    "toss", [lambda env: env.rng.random(), lambda env: random.random(), lambda env: SHARED.random()]
)
def test_the_coin_is_neither_foreseen_nor_used_up(toss):
    env = started(Bet(toss))
    before = env.rng.bit_generator.state, random.getstate(), SHARED.bit_generator.state
    result = Planner(env, seed=0).plan(Budget(simulations=400))
    assert (result.action, result.proven) == (2, None)
    assert (env.rng.bit_generator.state, random.getstate(), SHARED.bit_generator.state) == before


def test_chance_that_shows_late_voids_the_proof():
    result = Planner(started(Bet(wait=8)), seed=0).plan(Budget(simulations=300))
    assert (result.proven, "solver" in result.algorithm) == (None, False)
    assert Planner(started(Bet(lambda env: 0, wait=8)), seed=0).plan(Budget(simulations=300)).proven == "win"


def test_masks_from_the_info_and_from_a_function():
    env = started(Bet())
    env.infos["agent_0"]["action_mask"] = np.array([1, 0, 1], np.int8)
    assert sorted(Planner(env).plan(Budget(simulations=9)).actions) == [0, 2]
    planner = Planner(env, mask=lambda env: [env.time == 0, True, False])
    assert sorted(planner.plan(Budget(simulations=9)).actions) == [0, 1]


def test_continuous_actions():
    class Aim(Turns):
        def play(self, action):
            self.end()
            return -abs(action[0] - 0.5), 0

    env = started(Aim(Box(-1, 1, (1,)), Box(-1, 1, (1,))))
    assert Planner(env, seed=0).plan(Budget(simulations=500)).action == pytest.approx([0.5], abs=0.15)


def test_state_in_native_code_or_on_the_class_is_rewound():
    class Tally(Turns):
        played = []  # noqa: RUF012

        def play(self, action):
            self.played.append(action)
            self.native.append(action)
            if self.time == 2:
                self.end()
            return len(self.played) + len(self.native) + action, 0

    env = started(Tally(Discrete(2), Discrete(1)))
    env.native = bytearray()
    assert Planner(env, "uct:backup=bellman", seed=0).plan(Budget(simulations=30)).value == 3 + 4 + 7
    assert (env.played, env.native) == ([], b"")


def test_what_cannot_be_rewound_is_refused():
    class Raffle(Turns):
        def play(self, action):
            return time.perf_counter_ns(), 0

    with pytest.raises(SnapshotError, match="different results"):
        Planner(started(Raffle(Discrete(2), Discrete(2))))
    env = started(Bet())
    env.lock = threading.Lock()
    with pytest.raises(SnapshotError, match="`lock` holds"):
        Planner(env)


def test_a_global_variable_is_left_as_it_was():
    pot = [100]

    class Draining(Turns):
        def play(self, action):
            pot[0] -= 1
            return pot[0], 0

    Planner(started(Draining(Discrete(2), Discrete(2)))).plan(Budget(steps=50))
    assert pot == [100]


def test_a_shuffled_deck_is_drawn_anew():
    class Guess(Turns):
        def reset(self, seed=None, options=None):
            super().reset(seed)
            self.deck = self.rng.permutation([0, 1] * 10).tolist()

        def play(self, action):
            won = float(self.deck.pop() == action)
            if not self.deck:
                self.end()
            return won, -won

    result = Planner(started(Guess(Discrete(2), Discrete(2))), "uct:depth=1", seed=0).plan(
        Budget(steps=2_000)
    )
    assert result.q_values == pytest.approx([0.5, 0.5], abs=0.15)


def test_refusals():
    with pytest.raises(ProblemError, match="has not been reset"):
        Planner(wrappers.OrderEnforcingWrapper(Bet())).plan()
    with pytest.raises(ProblemError, match="is a ParallelEnv"):
        Planner(pettingzoo.ParallelEnv())
    with pytest.raises(ProblemError, match="all the same one"):
        Planner(started(Turns(Discrete(2), Box(0, 1))))


def test_it_can_be_checked():
    report = mctsplan.check_model(started(Relay()), steps=20)
    assert (report.name, report.players, report.deterministic) == ("Relay", 3, True)


@pytest.mark.parametrize(("fast_lane", "simulator"), [(True, "compiled model"), (False, "a private copy")])
def test_a_models_environment(fast_lane, simulator):
    env = started(wrappers.OrderEnforcingWrapper(mctsplan.pettingzoo_env(TicTacToe())), 0, 3, 1, 4)
    result = Planner(env, fast_lane=fast_lane, seed=0).plan(Budget(simulations=50))
    assert (result.action, result.proven, result.simulator) == (2, "win", simulator)
    with pytest.raises(ProblemError, match="4 is not legal"):
        env.step(4)
    env.step(2)
    assert env.rewards == {"player_0": 1, "player_1": -1}


def test_a_step_that_makes_a_generator_from_a_fixed_seed_is_refused():
    with pytest.raises(SnapshotError, match="a seed that cannot be drawn anew"):
        Planner(started(Bet(lambda env: random.Random(env.time).random())), seed=0).plan(
            Budget(simulations=50)
        )


def test_a_step_that_seeds_its_generator_is_refused():
    def toss(env):
        env.dice.seed(7)
        return env.dice.random()

    env = Bet(toss)
    env.dice = random.Random()
    with pytest.raises(SnapshotError, match="a seed that cannot be drawn anew"):
        Planner(started(env))
