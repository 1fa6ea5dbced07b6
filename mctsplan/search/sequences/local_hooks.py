"""The hooks of local search, whose variations start from checkpoints."""

from mctsplan.model.interface import GOING, rewind
from mctsplan.native.intrinsics import address_of
from mctsplan.native.jit import entry, kernel
from mctsplan.search.core.evaluate import roll_out
from mctsplan.search.core.extension import Extension, RootSummary
from mctsplan.search.data.core import SOONER
from mctsplan.search.data.search import Search, Settings
from mctsplan.search.data.sequences import DESCENT
from mctsplan.search.sequences.best import back_up_at_root
from mctsplan.search.sequences.checkpoints import go_to_checkpoint, provide_checkpoints, save_checkpoint
from mctsplan.search.sequences.local_search import accept_if_as_good, scripted_edge, write_script

_CHECKPOINTS = 24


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
    wanted, stride = local.shared // local.checkpoints.stride, local.checkpoints.stride
    reached = min(wanted, local.saved)
    go_to_checkpoint(model, local.checkpoints, reached)
    for number in range(reached + 1, wanted + 1):
        roll_out(search, number * stride)
        if model.status != GOING or model.stop < number * stride:
            return
        save_checkpoint(model, local.checkpoints, number)
        local.saved = number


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

    def keeps_values(self, settings: Settings, moves: int | None) -> bool:
        """A best return cannot be compared with one from another future."""
        return settings.deterministic

    def prepare(self, moves: int) -> None:
        model, settings, local = self.search.model, self.search.settings, self.search.local_search
        model.one_future, model.discount = not settings.deterministic, model.discount * SOONER
        count = 1 if self.adapter.traits.replays else _CHECKPOINTS  # the first is the root
        local.checkpoints.stride = max(settings.horizon // count + 1, 4)
        provide_checkpoints(self.buffers, local.checkpoints, count, model.state_words)

    def amend(self, summary: RootSummary) -> None:
        summary.round_values()
