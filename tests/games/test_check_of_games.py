import pytest
from gymnasium.spaces import Discrete

from mctsplan import Game, ProblemError, State, check_model

STEPS = 200


def variant(base, **members):
    return type("Faulty", (base,), members)()


class Nim:
    """Take one or two of seven counters; whoever takes the last wins."""

    action_space, players, stake = Discrete(3), 2, 1.0

    def initial_state(self, rng):
        return State(left=7, turn=0)

    def player(self, state):
        return state.turn

    def legal_actions(self, state, out):
        out[:2] = 1, 2
        return min(state.left, 2)

    def step(self, state, action):
        state.left -= action
        state.turn = 1 - state.turn
        prize = 0.0 if state.left else 2.0 * state.turn - 1
        return (prize, -prize), state.left == 0

    def winning_action(self, state):
        return state.left if state.left <= 2 else -1

    def heuristic_action(self, state, rng):
        return state.left % 3 or -1

    def rollout_allows(self, state, action):
        return 0 < action <= state.left

    def prior(self, state, action):
        return float(action == state.left % 3)

    def owner(self, state, action):
        return action - 1


def paying(rewards):
    return lambda self, state, action: (rewards(state), Nim.step(self, state, action)[1])


GAME_FAULTS = {
    "do not sum to 0": {"step": paying(lambda state: (1.0, 0.0))},
    "went on to win 2": {
        "step": paying(lambda state: {7: (-1, 1), 1: (2, -2)}.get(state.left, (0, 0))),
        "winning_action": lambda self, state: -1,
    },
    "leaf_value was .* the stake is 1": {"leaf_value": lambda self, state: (1.5, -1.5)},
    "leaf_value was .* sum to 0": {"leaf_value": lambda self, state: (0.5, 0.5)},
    "for the player to move": {"prior": lambda self, state, action: (1.0, -1.0)},
    "winning_action chose 1, for which": {"winning_action": lambda self, state: 1},
    "winning_action chose .* not legal: None": {"winning_action": lambda self, state: None},
    "the whole stake, 2": {"stake": 2},
    "heuristic_action chose .* not legal: 0": {"heuristic_action": lambda self, state, rng: state.left % 3},
    "rollout_allows is true for 2": {"rollout_allows": lambda self, state, action: action > 0},
    "owner gave 2 for 2": {"owner": lambda self, state, action: action},
}


@pytest.mark.parametrize(("message", "members"), GAME_FAULTS.items(), ids=GAME_FAULTS)
def test_a_games_fault_is_named(message, members):
    with pytest.raises(ProblemError, match=message):
        check_model(variant(Nim, **members), steps=STEPS)


def test_a_missed_win_is_only_a_warning():
    assert check_model(Nim(), steps=50).warnings == ()
    (warning,) = check_model(variant(Nim, winning_action=lambda self, state: -1), steps=50).warnings
    assert "won at once" in warning


class NamedNim(Nim, Game):
    pass


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"legal_moves": Nim.legal_actions}, r"def legal_actions\(self, state, out\)"),
        ({"move_name": lambda self, state, actions: "take"}, "calls both 1 and 2 'take'"),
        ({"move_name": lambda self, state, actions: actions[0]}, "must return text"),
        ({"parse_move": lambda self, state, text: (int(text) - 1,)}, "does not read '2' as 2"),
        ({"describe": lambda self, state: None}, "not print it"),
    ],
)
def test_a_game_that_could_not_be_played_by_hand(members, message):
    with pytest.raises(ProblemError, match=message):
        check_model(variant(NamedNim, **members), steps=STEPS)
