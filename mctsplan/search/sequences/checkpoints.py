"""The hooks of local search, and the checkpoints from which its variations start."""

import numpy as np

from mctsplan.model.interface import GOING, load_state, rewind, save_state
from mctsplan.native.intrinsics import address_of
from mctsplan.native.jit import entry, kernel
from mctsplan.search.core.evaluate import roll_out
from mctsplan.search.core.extension import Extension, RootSummary
from mctsplan.search.data.core import SOONER
from mctsplan.search.data.search import Search, Settings
from mctsplan.search.data.sequences import CHECKPOINTS, DESCENT
from mctsplan.search.sequences.best import back_up_at_root
from mctsplan.search.sequences.local_search import accept_if_as_good, scripted_edge, write_script


@kernel
def begin(search: Search) -> None:
    search.sequences.kind = write_script(search)
    search.simulation.descends = search.sequences.kind == DESCENT
    if search.simulation.descends:  # any other starts from a checkpoint
        rewind(search.model)


@kernel
def skip_shared_steps(search: Search) -> None:
    """Start a variation at the last checkpoint that it shares, saving any that are due on the way."""
    model, local = search.model, search.local_search
    wanted = local.shared // local.stride
    reached = min(wanted, local.saved)
    if reached:
        load_state(model, local.states + reached * model.state_words)
        model.returns[0], model.weight = local.returns[reached], local.weights[reached]
        model.stop, model.env_rng._state = reached * local.stride, local.rng_states[reached]
        model.status = GOING
    else:
        rewind(model)
    for checkpoint in range(reached + 1, wanted + 1):
        roll_out(search, checkpoint * local.stride)
        if model.status != GOING or model.stop < checkpoint * local.stride:
            return
        save_state(model, local.states + checkpoint * model.state_words, -checkpoint)
        local.returns[checkpoint], local.weights[checkpoint] = model.returns[0], model.weight
        local.saved, local.rng_states[checkpoint] = checkpoint, model.env_rng._state


@kernel
def keep_if_best(search: Search) -> None:
    root, value = search.tree.nodes[search.tree.root], search.model.returns[0]
    is_best = accept_if_as_good(search, value)
    if search.simulation.descends:
        index = search.simulation.path[0].edge
    else:
        index = scripted_edge(search, root, is_best)
        back_up_at_root(search, index, value)
    if is_best:
        search.sequences.best_place = index - root.first_edge


@entry
def _set_hooks(search: Search) -> None:
    hooks = search.hooks
    hooks.begin, hooks.resume = address_of(begin, search), address_of(skip_shared_steps, search)
    hooks.after_backup = address_of(keep_if_best, search)


class SequenceVariation(Extension):
    """Local search around the best sequence. Under chance, all simulations of a decision meet one future."""

    set_hooks = _set_hooks

    def allocate(self) -> None:
        local, provide = self.search.local_search, self.buffers.provide
        provide(local, "returns", CHECKPOINTS)
        provide(local, "weights", CHECKPOINTS)
        provide(local, "rng_states", CHECKPOINTS, np.int64)

    def keeps_values(self, settings: Settings, moves: int | None) -> bool:
        """A best return cannot be compared with one from another future."""
        return settings.deterministic

    def prepare(self, moves: int) -> None:
        model, settings, local = self.search.model, self.search.settings, self.search.local_search
        model.one_future, model.discount = not settings.deterministic, model.discount * SOONER
        checkpoints = 1 if self.adapter.traits.replays else CHECKPOINTS  # the first is the root
        local.stride = max(settings.horizon // checkpoints + 1, 4)
        self.buffers.provide(local, "states", (CHECKPOINTS, model.state_words), np.int64)

    def amend(self, summary: RootSummary) -> None:
        summary.round_values()
