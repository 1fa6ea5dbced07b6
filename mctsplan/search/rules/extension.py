"""Joining an algorithm's two rules to a search: their columns, their machine code and their hooks."""

import math
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

import numpy as np
import xxhash

from mctsplan.model.compiler.diagnostics import explaining
from mctsplan.model.definition import is_compiled
from mctsplan.native.intrinsics import address_of, call
from mctsplan.native.jit import Entry, entry, kernel
from mctsplan.search.core.extension import Extension
from mctsplan.search.core.open_node import admit_actions, list_shuffled, write_priors
from mctsplan.search.core.storage import Column
from mctsplan.search.data.rules import Credit, EdgeRecord
from mctsplan.search.data.search import Search, Settings
from mctsplan.search.rules.back_up import BackupOptions, build_back_up
from mctsplan.search.rules.compiled import CompiledRule
from mctsplan.search.rules.interface import Backup, Rule, Selection
from mctsplan.search.rules.interpreted import PythonRule
from mctsplan.search.rules.layout import Layout, layout_of
from mctsplan.search.rules.records import Presenter
from mctsplan.search.rules.select import SelectOptions, build_select

_RECORD, _CREDIT = np.dtype(EdgeRecord), np.dtype(Credit)
_entries: dict[Any, Entry] = {}

BoundRule = CompiledRule | PythonRule


class RuleSet(Extension):
    """The extension that every search has."""

    _layout = layout_of()
    _selection: BoundRule | None = None
    _backup: BoundRule | None = None
    _taken: Any = None
    _hooks: Any = None
    _shape: Any = None
    _is_constant = False

    def take(self, selection: Selection | None, backup: Backup | None, presenter: Presenter) -> Any:
        """Take the rules for the next decision. Return what must stay the same for a tree to be reused."""
        given = selection, backup
        if self._is_constant and self._taken == (given, presenter):
            return self._shape
        if not all(map(_is_bound_to, (self._selection, self._backup), given)):
            self._layout = layout_of(*given)
            self._selection, self._backup = (
                None if rule is None else _bind(rule, self._layout) for rule in given
            )
            self._shape = repr(self._layout), type(selection), type(backup), self._credits
        for rule, handle in (
            (self._selection, self.search.rules.selection),
            (self._backup, self.search.rules.backup),
        ):
            if rule:
                rule.connect(self.search, handle)
        self._taken, self._presenter, self._hooks = (given, presenter), presenter, None
        self._is_constant = all(map(_is_constant, given))
        return self._shape

    def load(self) -> None:
        if self._hooks is None:
            self.allocate()

    def allocate(self) -> None:
        """The phases are compiled for the tree's columns too."""
        settings = self.search.settings
        self._hooks = self._select_address(settings), self._back_up_address(settings)

    def columns(self) -> Iterable[Column]:
        rules, (node, edge) = self.search.rules, self._layout
        rules.node_width, rules.edge_width = len(node.initial), len(edge.initial)
        links = "outcome" if self.search.settings.has_outcomes else "edge"
        return [
            Column("node", "rules.node_statistics", np.float64, len(node.initial), node.initial),
            Column("edge", "rules.edge_statistics", np.float64, len(edge.initial), edge.initial),
            Column(links, "rules.credits", _CREDIT, self._credits, 0),
        ]

    def fit(self) -> None:
        rules = self.search.rules
        rules.edge_room = len(self.buffers.lengthen(rules, "edges", (self.search.tree.widest,), _RECORD))

    def prepare(self, moves: int) -> None:
        self.search.hooks.select, self.search.hooks.back_up = self._hooks

    @property
    def _credits(self) -> bool:
        methods = self._backup.methods if self._backup else ()
        return "node_value" in methods and "edge_value" not in methods

    def _select_address(self, settings: Settings) -> int:
        rule, presenter = self._selection, self._presenter
        if rule is None:
            return 0
        options = SelectOptions(
            rule.is_checked,
            rule.reads_value,
            "prepare" in rule.methods,
            settings.scores_untried,
            "update" in rule.methods and not (settings.scores_untried or _is_constant(rule.rule)),
            settings.has_closed,
            settings.has_pending,
            settings.is_shared,
        )
        return _address(
            [rule],
            (presenter.name, options),
            lambda tag: build_select(rule.calls(tag), presenter, options, tag),
        )

    def _back_up_address(self, settings: Settings) -> int:
        if self._backup is None:
            return 0
        updates = self._selection is not None and "update" in self._selection.methods
        rules: list[Any] = [self._backup, self._selection] if updates else [self._backup]
        options = BackupOptions(
            self._backup.is_checked,
            any(rule.reads_value for rule in rules),
            updates,
            "node_value" in self._backup.methods,
            self._credits,
            settings.scores_untried,
            settings.is_shared,
        )

        def build(tag: str) -> Any:
            calls = [rule.calls(f"{tag}_{number}") for number, rule in enumerate(rules)]
            return build_back_up(calls[0], calls[-1], options, tag)

        return _address(rules, options, build)


def _is_bound_to(bound: BoundRule | None, rule: Rule | None) -> bool:
    return rule is None if bound is None else bound.rule is rule and bound.is_current()


def _is_constant(rule: Rule | None) -> bool:
    """A user may change a rule's code or attributes between decisions. Ours need no checking."""
    return rule is None or (type(rule).__module__.startswith("mctsplan.") and not vars(rule))


def _bind(rule: Rule, layout: Layout) -> BoundRule:
    if not is_compiled(rule):
        return PythonRule(rule, layout)
    return _bind_constant(rule, layout) if _is_constant(rule) else CompiledRule(rule, layout)


_bind_constant = lru_cache(maxsize=256)(CompiledRule)


def _address(rules: list[BoundRule], options: tuple[Any, ...], build: Callable[[str], Any]) -> int:
    """That of a phase, which is compiled once for these rules and options."""
    key = *(rule.tag for rule in rules), type(options), options
    if key not in _entries:
        tag = xxhash.xxh3_128_hexdigest(repr(key).encode())
        suspects = [rule for rule in rules if not _is_constant(rule.rule)] or rules
        name = " or ".join(type(rule.rule).__name__ for rule in suspects)
        is_cached = all(rule.is_cached for rule in rules)
        phase = Entry(lambda: build(tag), f"rule-{tag}" if is_cached else None, f"the rule {name}")
        with explaining(name):
            phase.address  # noqa: B018
        _entries[key] = phase
    return _entries[key].address


@kernel
def _choose_among_all(search: Search) -> None:
    node = search.tree.nodes[search.simulation.leaf]
    if node.tried == 0:
        list_shuffled(search, node)
    if node.edge_count and math.isnan(search.tree.priors[node.first_edge].probability):
        write_priors(search, node)
    if node.tried < node.edge_count:
        admit_actions(search, node)
    call(search.hooks.select, search)


@entry
def _set_hooks(search: Search) -> None:
    search.hooks.choose = address_of(_choose_among_all, search)


class OpenNodes(Extension):
    """Gives a node all its actions and their priors at once, unless a later extension does that."""

    set_hooks = _set_hooks
