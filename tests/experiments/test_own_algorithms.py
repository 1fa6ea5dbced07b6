"""A user's own algorithm as a contender."""

from functools import partial

import pytest
from compared import Dice, outcomes

import mctsplan


def wide(exploration=3.0):
    return mctsplan.uct(exploration=exploration)


def bold_by_default(observation=None):
    return 1


def bold_if_shown(*observations):
    return int(observations[0] >= 0)


@pytest.mark.parametrize("given", [wide, partial(mctsplan.uct, exploration=3.0)])
def test_a_function_that_returns_an_algorithm_is_not_taken_for_a_policy(given):
    run = partial(mctsplan.compare, Dice, budgets={"simulations": 9}, episodes=2)
    assert outcomes(run(given)) == outcomes(run(wide()))


@pytest.mark.parametrize("policy", [bold_by_default, bold_if_shown])
def test_a_policy_that_needs_no_argument_is_still_a_policy(policy):
    (episode,) = mctsplan.compare(Dice, policy, episodes=1).episodes
    assert (episode["error"], episode["algorithm"], episode["length"]) == (None, None, 3)
