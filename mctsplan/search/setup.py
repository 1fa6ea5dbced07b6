"""What an algorithm comes to for one problem: the loop's settings, two rules, and some extensions."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from mctsplan.search.backup.simple import MeanBackup
from mctsplan.search.core.extension import Extension
from mctsplan.search.data.search import Settings
from mctsplan.search.rules.interface import Backup, Selection
from mctsplan.search.rules.records import Presenter


@dataclass
class Setup:
    """An algorithm's parts fill it in, and an engine runs it."""

    settings: Settings
    selection: Selection | None
    backup: Backup | None
    """Either is None where an extension does without that phase, or replaces it."""
    presenter: Presenter = Presenter()  # noqa: RUF009
    extensions: list[type[Extension]] = field(default_factory=list)
    """Where two set the same hook, the later one's holds."""
    needs_leaves: bool = False
    """Whether an edge must get its node at its first visit."""

    @property
    def averages_returns(self) -> bool:
        """Only then do the root's visits show how the search stands."""
        return isinstance(self.backup, MeanBackup) and not self.settings.keeps_sequence

    @cached_property
    def layout(self) -> tuple[Any, ...]:
        """All that must stay the same for a tree and the extensions' buffers to be of use again."""
        settings = self.settings
        tree = settings.deterministic, settings.has_outcomes, settings.keys_by_player, settings.transpositions
        nodes = settings.stores_states, settings.action_k > 0, settings.first_width, settings.graph.evaluates
        columns = settings.has_marks, settings.has_priors, settings.has_closed, settings.has_pending
        groups = settings.games, settings.hidden, settings.learning, settings.macros, settings.sequences
        return tree, nodes, columns, tuple(map(bytes, groups)), tuple(self.extensions)
