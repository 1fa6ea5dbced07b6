"""Copies, snapshots and digests of arbitrary data, against `copy.deepcopy` and `==`."""

import copy
from collections import Counter, OrderedDict, deque
from types import SimpleNamespace

import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given, settings
from hypothesis import strategies as st

from mctsplan.adapters.python_state.copying import Copier
from mctsplan.adapters.python_state.digests import digest
from mctsplan.adapters.python_state.introspection import walk
from mctsplan.adapters.python_state.snapshots import Snapshot

WORDS = st.text("ab", max_size=2)
DATA = st.recursive(
    st.integers() | WORDS | st.none() | st.sets(WORDS) | st.lists(WORDS).map(Counter),
    lambda inner: (
        st.lists(inner, max_size=3).flatmap(
            lambda items: st.sampled_from([items, tuple(items), deque(items, 5)])
        )
        | st.dictionaries(WORDS, inner, max_size=3).flatmap(
            lambda named: st.sampled_from([named, OrderedDict(named), SimpleNamespace(**named)])
        )
    ),
    max_leaves=8,
)
quick = settings(max_examples=60, derandomize=True, deadline=None)


def scramble(data):
    for part in list(walk([data])):
        if isinstance(part, list | deque):
            part.append(1)
        elif isinstance(part, dict):
            part["new"] = 1
        elif isinstance(part, set):
            part.add("new")
        elif isinstance(part, SimpleNamespace):
            part.new = 1


@quick
@given(DATA)
def test_a_copy_is_equal_and_independent(data):
    before, twin = copy.deepcopy(data), Copier(lambda generator: generator).copy(data)
    assert twin == data
    assert digest(twin) == digest(data)
    scramble(twin)
    assert data == before
    assert (digest(twin) == digest(data)) == (twin == data)


@quick
@given(DATA)
def test_a_snapshot_undoes_any_change_again_and_again(data):
    before, snapshot = copy.deepcopy(data), Snapshot([data])
    for _ in range(2):
        scramble(data)
        snapshot.restore()
        assert data == before


@pytest.mark.parametrize("order", "CF")
def test_views_and_cycles_survive_a_copy(order):
    board = np.arange(6).reshape(2, 3).copy(order)
    node = SimpleNamespace(board=board, column=board[::-1, 1])
    node.itself = node
    twin = Copier(lambda generator: generator).copy(node)
    twin.column[0] = 9
    assert twin.itself is twin
    assert (twin.board[1, 1], board[1, 1]) == (9, 4)
    assert digest(twin) != digest(node)


def test_a_position_is_the_same_however_it_is_held():
    assert digest((1, 2)) == digest([np.int64(1), 2]) == digest(np.array([1, 2])) != digest((2, 1))


def test_printing_a_space_does_not_change_its_digest():
    """Or printing it would restart the search, with other random numbers."""
    space = spaces.Box(-1, 1, (2,))
    before = digest(space)
    repr(space)
    assert digest(space) == before != digest(spaces.Box(-1, 2, (2,)))
