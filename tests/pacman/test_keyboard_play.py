"""`mctsplan play --algorithm human`, under SDL's dummy driver."""

import json

import gymnasium as gym
import numpy as np
import pytest

from mctsplan.cli import run
from mctsplan_envs.pacman.environment import PacManEnv
from mctsplan_envs.pacman.tables import tables

pygame = pytest.importorskip("pygame")


class Lever(gym.Env):
    metadata = {"render_modes": ["rgb_array"], "render_fps": 30}  # noqa: RUF012
    action_space = observation_space = gym.spaces.Discrete(4)

    def __init__(self, render_mode=None):
        self.render_mode = render_mode

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        return 0, 0.0, False, False, {}

    def render(self):
        return np.zeros((400, 2, 3), np.uint8)

    def get_keys_to_action(self):
        return {(): 1, (276,): 0, (" ",): 2, (276, " "): 3}


@pytest.fixture
def by_hand(monkeypatch, capsys):
    """Plays with `script`, the events to post after so many steps. Gives the actions, env and report."""
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setattr(pygame.time, "Clock", lambda: type("Hasty", (), {"tick": lambda *_: None})())
    monkeypatch.setitem(gym.registry, "Lever-v0", gym.envs.registration.EnvSpec("Lever-v0", Lever))

    def play(kind, env_id, script, *flags):
        actions, envs, step, get = [], [], kind.step, pygame.event.get

        def note(env, action):
            actions.append(action)
            envs.append(env)
            return step(env, action)

        def post_and_get():
            for event, key in script.pop(len(actions), ()):
                pygame.event.post(pygame.event.Event(event, key=key))
            return get()

        monkeypatch.setattr(kind, "step", note)
        monkeypatch.setattr(pygame.event, "get", post_and_get)
        with pytest.raises(SystemExit) as ending:
            run(["play", env_id, "--algorithm", "human", "--json", *flags])
        assert not ending.value.code
        return actions, envs[-1], json.loads(capsys.readouterr().out)

    return play


def tap(key):
    return [(pygame.KEYDOWN, key), (pygame.KEYUP, key)]


def test_a_turn_that_is_tapped_early_is_taken_at_the_next_opening(by_hand):
    script = {0: tap(pygame.K_LEFT), 1: tap(pygame.K_DOWN), 5: tap(pygame.K_ESCAPE)}
    _, env, report = by_hand(PacManEnv, "mctsplan/PacMan-v0", script, "--episodes", "2")
    assert tables().tiles[0, env.state.cell].tolist() == [25, 10]
    assert (report["returns"], report["lengths"], report["algorithm"]) == ([50], [5], "human")


def test_other_environments_follow_the_keys_that_are_down(by_hand):
    script = {
        1: [(pygame.KEYDOWN, pygame.K_LEFT)],
        3: tap(pygame.K_SPACE),
        5: [(pygame.KEYUP, pygame.K_LEFT)],
    }
    actions, _, report = by_hand(Lever, "Lever-v0", script, "--max-steps", "6")
    assert (actions, report["lengths"]) == ([1, 0, 0, 3, 0, 1], [6])


def test_an_environment_without_keys_is_refused(capsys):
    with pytest.raises(SystemExit) as ending:
        run(["play", "CartPole-v1", "--algorithm", "human"])
    assert ending.value.code == 2
    assert "get_keys_to_action" in capsys.readouterr().err
