"""Warnings about a model's members that seem misnamed, and that the search would silently ignore."""

from difflib import get_close_matches
from typing import Any

from mctsplan.notices import notify

_MISTAKEN = {
    "partially_observed": "partially_observable partial_observability is_partially_observed pomdp is_pomdp "
    "resample",
    "legal_actions": "legal_moves valid_actions valid_moves get_legal_actions available_actions "
    "action_mask action_masks",
    "players": "num_players n_players",
    "discount": "gamma discount_factor",
}
_OTHERWISE = {
    "partially_observed": "the search sees the whole state",
    "legal_actions": "every action is legal",
    "players": "there is one player",
    "discount": "rewards are not discounted",
}
_SPELT_APART = ("partially_observed", "legal_actions")
"""Names so long that a similar one must be a typo. A short one is not: `layers` is like `players`."""


def misnamed_members(model: Any) -> list[str]:
    """A warning for each such member."""
    own = {
        *getattr(model, "__dict__", ()),
        *(name for cls in type(model).__mro__ if not _is_toolkits(cls) for name in vars(cls)),
    }
    return [
        f"{type(model).__name__} has `{wrong}` but no `{right}`, so {_OTHERWISE[right]}. "
        f"If that is not meant, give it `{right}`."
        for right in _MISTAKEN
        if not hasattr(model, right)
        for wrong in _mistaken_for(right, sorted(name for name in own if not name.startswith("_")))
    ]


def notify_of_misnamed(model: Any) -> None:
    for warning in misnamed_members(model):
        notify(warning)


def _mistaken_for(right: str, names: list[str]) -> list[str]:
    slips = get_close_matches(right, names, cutoff=0.85) if right in _SPELT_APART else []
    return [name for name in names if name in slips or name in _MISTAKEN[right].split()][:1]


def _is_toolkits(cls: type) -> bool:
    return cls.__module__.startswith("mctsplan.")
