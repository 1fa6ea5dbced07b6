import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given, settings
from hypothesis import strategies as st

from mctsplan.errors import ProblemError
from mctsplan.model.actions import actions_of

SPACES = [
    spaces.Discrete(3, start=-1),
    spaces.MultiDiscrete([[2, 3], [2, 2]], start=[[1, -1], [0, 5]]),
    spaces.MultiDiscrete([10] * 5),
    spaces.MultiBinary(4),
    spaces.Box(-1, 2, (2, 2)),
    spaces.Tuple([spaces.Discrete(2), spaces.Box(0, 1, (1,))]),
    spaces.Dict(gear=spaces.Discrete(3, start=1), lights=spaces.MultiBinary(2)),
]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.sampled_from(SPACES), st.integers(0, 1000))
def test_an_action_survives_encoding(space, seed):
    space.seed(seed)
    action = space.sample()
    actions = actions_of(space)
    back = actions.decode(actions.encode(action))
    assert space.contains(back)
    assert np.array_equal(spaces.flatten(space, back), spaces.flatten(space, action))


def test_a_foreign_action_is_refused():
    with pytest.raises(ProblemError, match="not an action"):
        actions_of(spaces.Discrete(3, start=-1)).encode(2)


def test_an_unsupported_space_names_the_supported_ones():
    with pytest.raises(ProblemError, match="Use Discrete, Box"):
        actions_of(spaces.Text(3))
