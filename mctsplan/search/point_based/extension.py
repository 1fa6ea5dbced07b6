"""The extension that learns tables during a search, and plans in them at its end."""

from time import perf_counter, thread_time
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan.model.abstraction import most_states
from mctsplan.model.hidden_adapters import HiddenAdapter
from mctsplan.native.intrinsics import address_of
from mctsplan.native.jit import entry
from mctsplan.search.core.extension import Deadline, Extension, RootSummary
from mctsplan.search.data.core import NONE
from mctsplan.search.data.hidden import Index, Pair, Transition, Witness
from mctsplan.search.data.search import Search
from mctsplan.search.point_based.learn import DEEPEST, count_particles, simulate
from mctsplan.search.point_based.plan import UNKNOWN, improve_plans, value_root

_PAIR, _TRANSITION, _WITNESS = np.dtype(Pair), np.dtype(Transition), np.dtype(Witness)
_MOST_OBSERVATIONS, _MOST_OUTCOMES = 2**11, 2**16
_PLANS = 64
"""The room in a level, besides one plan for each action."""
_WORK = 6_000_000
"""The multiplications that a decision's trials may take: a few milliseconds."""
_LEAST_DEPTH = 12
"""Large tables get fewer levels, but not below this."""
_FEWEST_PARTICLES, _MOST_DRAWS = 256, 4_096
_LONGEST_FINISH = 0.2
_FIRST_SAMPLING = 5e-4
"""The processor's seconds that empty tables get even when time is up, since they could only guess."""
_MOST_LOST = 0.05
_KEPT_USE = 0.5


@entry
def _set_hooks(search: Search) -> None:
    search.hooks.finish = address_of(simulate, search)


class PointBased(Extension):
    """The tables last for an episode. The plans are made anew for each decision."""

    set_hooks = _set_hooks
    entries = count_particles, improve_plans, value_root
    adapter: HiddenAdapter
    _finishing = np.inf
    """The seconds that the last decision took to plan."""

    @property
    def is_outgrown(self) -> bool:
        """Whether the problem has shown far more states, or a later end, than its abstraction allows for."""
        return self.search.tables.lost > _MOST_LOST * self.search.tables.steps

    @property
    def is_refuted(self) -> bool:
        """Whether a field that is left out has ever been seen to matter. The search ends there."""
        return self.search.tables.is_refuted

    def allocate(self) -> None:
        tables, actions, provide = self.search.tables, self.search.model.action_count, self.buffers.provide
        abstraction = self.adapter.abstraction
        assert abstraction
        tables.checks = (
            bool(abstraction.fields) and not abstraction.bounds
        )  # ranges make results differ anyway
        states = min(4 * abstraction.states + 64, most_states(actions))
        self._index(tables.states, states)
        self._index(tables.observations, _MOST_OBSERVATIONS)
        self._index(tables.outcomes, _MOST_OUTCOMES)
        self._pairs = provide(tables, "pairs", states * actions, _PAIR)
        self._transitions = provide(tables, "transitions", _MOST_OUTCOMES, _TRANSITION)
        provide(tables, "witnesses", 2 * states * actions, _WITNESS)
        self._belief = provide(tables, "belief", states)
        tables.observations.count = UNKNOWN + 1
        tables.simulations = tables.steps = tables.lost = tables.longest = 0

    def forget(self) -> None:
        self.allocate()

    def prepare(self, moves: int) -> None:
        self._pairs["use"] *= _KEPT_USE
        if self.search.tables.steps == 0:
            self.reseed()

    def reseed(self) -> None:
        self.search.tables.seed = self.search.model.rng.integers(2**53)

    def start(self, started: float, deadline: Deadline) -> Deadline:
        """Simulations leave time for planning."""
        tables = self.search.tables
        self._belief[:], tables.counted = 0.0, 0
        tables.most_counted = self.search.model.particle_count or _MOST_DRAWS
        reserve = min(1.5 * self._finishing, max(deadline() - perf_counter(), 0.0) / 2, _LONGEST_FINISH)
        if tables.steps:
            return lambda: deadline() - reserve
        sampled = thread_time() + _FIRST_SAMPLING
        return lambda: max(deadline() - reserve, sampled - thread_time() + perf_counter())

    def finish(self, deadline: float) -> None:
        began, plans = perf_counter(), self.search.plans
        self._count_particles((2 * began + deadline) / 3)
        self._tabulate_transitions()
        self._make_room()
        self._tabulate_rewards()
        while plans.levels == 0 or (not plans.is_done and perf_counter() < deadline):
            improve_plans.call(self.search.address)
        value_root.call(self.search.address)
        self._finishing = perf_counter() - began

    def amend(self, summary: RootSummary) -> None:
        summary.round_values()

    def _index(self, index: Index, room: int) -> None:
        index.count, index.room, index.mask = 0, room, 2 ** (2 * room - 1).bit_length() - 1
        self.buffers.provide(index, "keys", room, np.int64)
        self.buffers.provide(index, "buckets", index.mask + 1, np.int32)

    def _count_particles(self, deadline: float) -> None:
        """Turn the root's particles into probabilities of states. Simulations have counted the first ones."""
        model, tables = self.search.model, self.search.tables
        wanted = min(max(self.search.progress.steps, _FEWEST_PARTICLES), tables.most_counted)
        at_once = 1 if model.in_python else 2**10
        tables.particles = 1  # at least, which also sets `steps_to_end` to the root's
        count_particles.call(self.search.address)
        while tables.counted < wanted and perf_counter() < deadline:
            tables.particles = min(at_once, wanted - tables.counted)
            count_particles.call(self.search.address)
        self._belief /= max(self._belief.sum(), 1)

    def _tabulate_transitions(self) -> None:
        """Turn counts into probabilities, in the order of the pairs. One without samples changes nothing."""
        tables, actions = self.search.tables, self.search.model.action_count
        samples = self._pairs["samples"][: tables.states.count * actions]
        unknown = np.flatnonzero(samples == 0)
        stays = np.empty(len(unknown), _TRANSITION)
        stays["pair"], stays["state"] = unknown, unknown // actions
        stays["observation"], stays["weight"] = UNKNOWN, 1
        steps = np.concatenate([self._transitions[: tables.outcomes.count], stays])
        steps = steps.take(np.argsort(steps["pair"].astype(np.uint16), kind="stable"))
        steps["weight"] /= np.maximum(samples, 1)[steps["pair"]]
        self._array("transitions", len(steps), _TRANSITION)[:] = steps
        self._array("starts", len(samples) + 1, np.int64)[:] = np.searchsorted(
            steps["pair"], np.arange(len(samples) + 1)
        )

    def _tabulate_rewards(self) -> None:
        """A pair without samples earns the lowest reward of all, unless its action has a fixed cost."""
        model, plans = self.search.model, self.search.plans
        pairs = self._pairs[: plans.states * model.action_count].reshape(plans.states, -1)
        lowest = min(pairs["reward"].min(), pairs["last_reward"].min(), 0.0)
        is_known, cost = pairs["samples"] > 0, pairs["reward"].min(0)
        is_fixed = (cost < 0) & ((pairs["reward"] == cost) | ~is_known).all(0) & (not model.masked)
        last = rewards = np.where(is_known, pairs["reward"], np.where(is_fixed, cost, lowest))
        if plans.depth == model.steps_to_end:
            # Once all actions have had their turn in a last step, those without a sample are illegal there.
            is_covered = pairs["last_samples"].sum(1, keepdims=True) >= model.action_count
            unknown = np.where(is_covered, lowest, rewards)
            last = np.where(pairs["last_samples"] > 0, pairs["last_reward"], unknown)
        self._array("rewards", 2 * pairs.size)[:] = np.concatenate([last, rewards], axis=None)

    def _make_room(self) -> None:
        """Choose the depth, and start with level 0, whose one plan earns nothing."""
        model, tables, plans = self.search.model, self.search.tables, self.search.plans
        states, room = plans.states, plans.room = tables.states.count, model.action_count + _PLANS
        level_work = (tables.outcomes.count + states * model.action_count) * (model.action_count + 8)
        plans.depth = min(
            self.search.settings.horizon,
            model.steps_to_end if model.steps_to_end > 0 else DEEPEST,
            2 * max(tables.longest, 1),
            max(min(2 * _WORK // level_work, DEEPEST), _LEAST_DEPTH),
        )
        levels, observations = plans.depth + 1, tables.observations.count
        self._array("values", levels * states * room)[: states * room] = 0.0
        self._array("informed", levels * states)[:states] = 0.0
        self._array("counts", levels, np.int64)[:] = np.arange(levels) == 0
        self._array("choices", observations, np.int64)[:] = NONE
        self._array("actions", levels * room, np.int64)
        self._array("met", observations, np.int64)
        self._array("beliefs", levels * states)
        self._array("weights", states)
        self._array("scores", observations * room)
        plans.levels = plans.level = plans.trials = plans.met_count = plans.work = 0
        plans.work_limit, plans.is_done = plans.depth * level_work + _WORK, False

    def _array(self, field: str, size: int, kind: Any = np.float64) -> NDArray[Any]:
        return self.buffers.lengthen(self.search.plans, field, (1 << size.bit_length(),), kind)[:size]
