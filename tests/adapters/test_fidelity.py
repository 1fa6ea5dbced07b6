"""A copy is held against the real environment, and not only against itself."""

import os

import numpy as np
import pytest
from adapter_checks import ahead, really, simulator_of, started
from sample_envs import Walk

import mctsplan


class Mode:
    pass


IDLE, BUSY = Mode(), Mode()


def test_a_copy_shares_global_objects_that_are_compared_by_identity():
    class Machine(Walk):
        def step(self, action):
            reward, self.mode = float(self.mode is IDLE), BUSY if action else IDLE
            return 0, reward, False, False, {}

    env = started(Machine())
    env.mode = IDLE
    assert ahead(simulator_of(env), [0, 1, 0]) == really(env, [0, 1, 0])


class KnowsItsAddress(Walk):
    def __init__(self):
        self.home = id(self)

    def step(self, action):
        return 0, float(id(self) == self.home), False, False, {}


class Aliased(Walk):
    def __init__(self):
        self.memory = bytearray(8)
        self.view = np.lib.stride_tricks.as_strided(np.frombuffer(self.memory, np.uint8))

    def step(self, action):
        self.memory[0] += 1
        return 0, float(self.view[0]), False, False, {}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="the real environment is stepped in a fork")
@pytest.mark.parametrize("build", [KnowsItsAddress, Aliased])
def test_a_copy_that_agrees_only_with_itself_is_refused(build):
    env = started(build())
    with pytest.raises(mctsplan.SnapshotError, match="another reward at step 1 than the environment itself"):
        simulator_of(env)
    assert env.step(0)[1] == 1
