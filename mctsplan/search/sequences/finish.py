"""What happens to a sequence once it is played: the model improves it, and the best is kept."""

import math

from mctsplan.errors import ProblemError
from mctsplan.model.interface import GOING, HALTED, TERMINATED, invoke, rewind
from mctsplan.native.effort import watch
from mctsplan.native.intrinsics import copy
from mctsplan.native.jit import inlined, kernel
from mctsplan.search.core.returns import NOT_FINITE
from mctsplan.search.core.tree import root_edge
from mctsplan.search.data.search import Search
from mctsplan.search.data.sequences import Sequence
from mctsplan.search.sequences.best import assign, back_up_at_root
from mctsplan.search.sequences.play import budget_used, rewind_sequence, take

NO_END = "A sequence of actions did not end. To be solved, a model's step must come to return done=True."
ILLEGAL = "The model's improve() gave an action that is not legal. mctsplan.check_model(model) shows where."
UNFINISHED = "The model's improve() gave actions that do not end where the episode does. Correct its length."
FALSE_BOUND = "A sequence earned more than the model's bound(). A bound must never be below the best return."

_NOISE = 1e-13
"""The share of a value by which sums taken in different orders differ. More would allow false proofs."""
_SLACK = 1e-9
"""A bound is called false only beyond this, so that rounding cannot end a search with an error."""


@inlined
def reaches(value: float, ceiling: float) -> bool:
    return value >= ceiling - _NOISE * abs(value)


@kernel
def find_ceiling(search: Search) -> float:
    """The most that the sequence played so far can come to."""
    model = search.model
    if not model.find_bound:
        return math.inf
    invoke(model, model.find_bound)
    return model.returns[0] + model.weight * model.rewards[0]


@kernel
def finish(search: Search) -> bool:
    """Make the script, improved, the current sequence. Return False if the budget cut it short."""
    model, sequences = search.model, search.sequences
    progress, current = search.progress, search.sequences.current
    if search.simulation.cut and sequences.valued:
        return False
    current.length, current.ends = model.stop, model.status == TERMINATED
    if search.settings.must_end and not current.ends:
        raise ProblemError(NO_END)
    if model.values_leaves and not current.ends:
        invoke(model, model.value_leaf)
        model.returns[0] += model.weight * model.rewards[0]
    current.value = model.returns[0]
    copy(current.actions, model.script, current.length)
    keep_if_best(search)
    if search.settings.sequences.effort and current.ends and not progress.proven:
        improve(search)
    progress.low[0] = min(progress.low[0], current.value)
    progress.high[0] = max(progress.high[0], current.value)
    progress.simulations += 1
    return True


@kernel
def keep_if_best(search: Search) -> None:
    sequences, current, ceiling = search.sequences, search.sequences.current, search.nest.ceiling
    if not math.isfinite(current.value):
        raise ProblemError(NOT_FINITE)
    if sequences.valued and current.value <= sequences.best.value:
        return
    if current.ends and current.value > ceiling + _SLACK * max(abs(ceiling), 1.0):
        raise ProblemError(FALSE_BOUND)
    root = search.tree.nodes[search.tree.root]
    assign(search, sequences.best, current)
    sequences.valued = True
    sequences.best_place = root_edge(search.tree, current.actions[0]) - root.first_edge
    search.progress.proven = current.ends and reaches(current.value, ceiling)


@kernel
def improve(search: Search) -> None:
    """Let the model improve the current sequence. Its value is then found by playing it."""
    model, progress = search.model, search.progress
    effort, current = search.model.effort, search.sequences.current
    spare = progress.step_limit - progress.steps - current.length
    effort._allowed = int(min(search.settings.sequences.effort * current.length, spare))
    effort._spent, effort.used = 0, 0.0
    watch(effort)
    if effort._allowed < 1 or effort._late >= 1:
        return
    effort._before = effort.overall = budget_used(search)
    effort._pace = max(1 / progress.step_limit, 1 / progress.simulation_limit / effort._allowed)

    rewind(model)
    model.improved_length = current.length
    copy(model.improved, current.actions, current.length)
    invoke(model, model.improve)
    progress.steps += min(effort._spent, effort._allowed)
    if is_changed(search):
        play_improved(search)
        if model.returns[0] >= current.value:
            current.length, current.value = model.improved_length, model.returns[0]
            copy(current.actions, model.improved, current.length)
            keep_if_best(search)


@kernel
def is_changed(search: Search) -> bool:
    model, current, depth = search.model, search.sequences.current, 0
    while depth < current.length and model.improved[depth] == current.actions[depth]:
        depth += 1
    return not depth == current.length == model.improved_length


@kernel
def play_improved(search: Search) -> None:
    model = search.model
    rewind_sequence(model)
    while model.stop < model.improved_length and model.status == GOING:
        invoke(model, model.list_legal)
        action, listed = model.improved[model.stop], False
        for place in range(model.legal_count):
            listed |= model.legal[place] == action
        if not listed:
            raise ProblemError(ILLEGAL)
        take(search, action)
        if model.status == HALTED:  # time was kept back for this
            model.status = GOING
    if model.stop < model.improved_length or model.status != TERMINATED:
        raise ProblemError(UNFINISHED)


@kernel
def credit_first_action(search: Search) -> None:
    """A search that grows no tree still reports the best return after each of the root's actions."""
    current = search.sequences.current
    back_up_at_root(search, root_edge(search.tree, current.actions[0]), current.value)


@kernel
def keep_better(search: Search, best: Sequence, found: Sequence) -> None:
    """Hand one level's best sequence to the level above."""
    if best.length == 0 or found.value > best.value:
        assign(search, best, found)


@kernel
def keep_script_if_best(search: Search, best: Sequence, length: int) -> None:
    """Keep the script as it was played, under the value that it was improved to, unless `best` is better."""
    value = search.sequences.current.value
    if best.length == 0 or value > best.value:
        best.length, best.value = length, value
        copy(best.actions, search.model.script, length)
