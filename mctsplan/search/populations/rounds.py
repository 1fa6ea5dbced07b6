"""The extension behind `cem` and `mppi`. A round proposes a population of plans, scores it, and updates.

No proposal depends on a score of its own round. Under chance, the plans of a round meet the same future.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan.model.interface import ASK, GIVEN, rewind, snap
from mctsplan.native.intrinsics import address_of, copy
from mctsplan.native.jit import entry, kernel
from mctsplan.search.core.extension import Deadline, RootSummary
from mctsplan.search.core.tree import root_edge
from mctsplan.search.data.core import UNLIMITED
from mctsplan.search.data.populations import CROSS_ENTROPY
from mctsplan.search.data.search import Search
from mctsplan.search.populations.noise import draw_noise, provide_noise
from mctsplan.search.populations.updates import update
from mctsplan.search.sequences.best import SequenceReader, back_up_at_root, edge_of_plan

_ROUNDS = 3
"""iCEM's. By default the population is as large as allows so many."""
_SMALLEST, _LARGEST = 8, 512
_USUAL_PLANS = 100
_CARRIED_SHARE = 0.5
"""Of the probability of listed actions, what the last decision's plan starts with."""


@kernel
def propose(search: Search, place: int) -> None:
    """Draw a candidate. The first one that is drawn in a round is the distribution's centre."""
    population, model, length = search.population, search.model, search.settings.horizon
    is_centre, size = place == population.kept, model.dimensions
    for part in range(size):
        draw_noise(population.noise, model.rng)
        for depth in range(length):
            cell = depth * size + part
            offset = 0.0 if is_centre else population.deviation[cell] * population.noise.drawn[depth]
            value = snap(model, part, population.mean[cell] + offset)
            population.vectors[place * length * size + cell] = value
    for depth in range(0 if size else length):
        action = likeliest_action(search, depth) if is_centre else draw_action(search, depth)
        population.actions[place * length + depth] = action


@kernel
def likeliest_action(search: Search, depth: int) -> int:
    chances, best = search.population.probabilities + depth * search.model.action_count, 0
    for action in range(search.model.action_count):
        best = action if chances[action] > chances[best] else best
    return best


@kernel
def draw_action(search: Search, depth: int) -> int:
    chances = search.population.probabilities + depth * search.model.action_count
    rest, action = search.model.rng.random(), 0
    while rest >= chances[action] and action < search.model.action_count - 1:
        rest, action = rest - chances[action], action + 1
    return action


@kernel
def begin(search: Search) -> None:
    """Script the next candidate."""
    population, model, length = search.population, search.model, search.settings.horizon
    place, cells = population.scored, length * model.dimensions
    if place >= population.kept:
        propose(search, place)
    copy(model.script_vectors, population.vectors + place * cells, cells)
    # One candidate of each decision is the rollout policy's, which may know what no sample would find.
    asks = not model.blind and population.rounds == 0 and place == population.kept + 1
    for depth in range(length):
        code = GIVEN if model.dimensions else population.actions[place * length + depth]
        model.script[depth] = ASK if asks else code


@kernel
def resume(search: Search) -> None:
    rewind(search.model)


@kernel
def record_score(search: Search) -> None:
    """Keep the candidate as it was played, where a mask changed it, and end the round if it was the last."""
    population, model, length = search.population, search.model, search.settings.horizon
    place, played, value = population.scored, search.simulation.length, model.returns[0]
    size, best = model.dimensions, search.sequences.best
    copy(population.actions + place * length, model.script, played)
    copy(population.vectors + place * length * size, model.script_vectors, played * size)
    population.scores[place], population.scored = value, place + 1
    if not search.sequences.valued or (plays_best(search) and value > best.value):
        copy(best.actions, population.actions + place * length, length)
        copy(best.vectors, population.vectors + place * length * size, length * size)
        best.length, best.value, search.sequences.valued = length, value, True
    back_up_at_root(search, edge_of_plan(search) if size else root_edge(search.tree, model.script[0]), value)
    if population.scored == population.size:
        end_round(search)
    edge_of_plan(search)


@kernel
def plays_best(search: Search) -> bool:
    """Otherwise it plays the distribution's centre. Under chance the best plan may only have been lucky."""
    return search.settings.deterministic and search.settings.populations.rule == CROSS_ENTROPY


@kernel
def end_round(search: Search) -> None:
    population, model, value = search.population, search.model, update(search)
    if not plays_best(search):
        take_centre(search, value)
    population.rounds += 1
    population.scored = population.kept if search.settings.deterministic else 0
    model.future = model.rng.integers(2**53)


@kernel
def take_centre(search: Search, value: float) -> None:
    population, model, best, tree = search.population, search.model, search.sequences.best, search.tree
    best.value = value
    for cell in range(best.length * model.dimensions):
        best.vectors[cell] = snap(model, cell % model.dimensions, population.mean[cell])
    if model.action_count:
        for depth in range(1, best.length):
            best.actions[depth] = likeliest_action(search, depth)
        root, chances = tree.nodes[tree.root], population.probabilities
        for index in range(root.first_edge, root.first_edge + root.tried):  # these are legal
            if chances[tree.edges[index].action] > chances[best.actions[0]]:
                best.actions[0] = tree.edges[index].action


@entry
def _end_last_round(search: Search) -> None:
    """A few candidates would only add noise to what whole rounds have found."""
    population = search.population
    if population.scored > (max(population.size // 2, population.kept) if population.rounds else 0):
        end_round(search)
        edge_of_plan(search)


@entry
def _set_hooks(search: Search) -> None:
    hooks = search.hooks
    hooks.begin, hooks.resume = address_of(begin, search), address_of(resume, search)
    hooks.after_backup = address_of(record_score, search)


def shifted(plans: NDArray[Any], moves: int, length: int) -> NDArray[Any]:
    """Plans [plan, step, ...] without their first steps, and with the last repeated up to this length."""
    return plans.take(np.arange(moves, moves + length), axis=1, mode="clip")


class PlanSearch(SequenceReader):
    """A search that keeps plans and no tree. Under chance it compares them in one future at a time."""

    def prepare(self, moves: int) -> None:
        self.moves, self._last_steps = moves, self.search.progress.steps
        self.search.model.one_future = not self.search.settings.deterministic

    def amend(self, summary: RootSummary) -> None:
        if self.search.model.dimensions:
            summary.values[summary.leader] = self.search.sequences.best.value

    @property
    def is_timed(self) -> bool:
        return self.search.progress.step_limit == self.search.progress.simulation_limit == UNLIMITED

    def affordable_plans(self, length: int) -> int:
        """Under a budget of seconds, it goes by the steps that the last decision had."""
        progress = self.search.progress
        if self.is_timed:
            return self._last_steps // length or _USUAL_PLANS
        return min(progress.step_limit // length, progress.simulation_limit)


class PopulationRounds(PlanSearch):
    """Starts each decision from the last one's plan and elites, shifted."""

    set_hooks = _set_hooks
    entries = (_end_last_round,)

    _candidates: NDArray[Any] | None = None

    def start(self, started: float, deadline: Deadline) -> Deadline:
        search, population = self.search, self.search.population
        length, dimensions = search.settings.horizon, search.model.dimensions
        carried = self.codes
        plan = shifted(carried[None], 0, length)[0] if len(carried) else None
        affordable = min(max(self.affordable_plans(length) // _ROUNDS, _SMALLEST), _LARGEST)
        size = population.size = search.settings.populations.size or affordable
        actions = self.buffers.provide(population, "actions", (size, length), np.int32)
        vectors = self.buffers.provide(population, "vectors", (size, length, dimensions))
        self.buffers.provide(population, "scores", size)
        self.buffers.provide(population, "weights", size)
        last, self._candidates = self._candidates, vectors if dimensions else actions
        population.scored = population.rounds = 0
        if last is None or plan is None:
            population.kept = 0
        else:
            kept = population.kept = min(population.kept, size // 4)
            self._candidates[:kept] = shifted(last[:kept], self.moves, length)
        (self._start_normal if dimensions else self._start_categorical)(plan, length)
        return deadline

    def finish(self, deadline: float) -> None:
        _end_last_round.call(self.search.address)

    def forget(self) -> None:
        self._candidates = None

    def _start_normal(self, plan: NDArray[Any] | None, length: int) -> None:
        population, own, actions = (
            self.search.population,
            self.search.settings.populations,
            self.adapter.traits.actions,
        )
        shape, radius = (length, len(actions.low)), (actions.high - actions.low) / 2
        self.buffers.provide(population, "mean", shape)[:] = actions.low + radius if plan is None else plan
        self.buffers.provide(population, "deviation", shape)[:] = own.noise * (radius + actions.whole / 2)
        provide_noise(self.buffers, population.noise, length, own.beta)

    def _start_categorical(self, plan: NDArray[Any] | None, length: int) -> None:
        count = self.search.model.action_count
        probabilities = self.buffers.provide(self.search.population, "probabilities", (length, count))
        probabilities[:] = 1 / count
        if plan is not None:
            probabilities *= 1 - _CARRIED_SHARE
            probabilities[np.arange(length), plan] += _CARRIED_SHARE
