"""Members under a name that the search does not know, which it would pass over without a word."""

from typing import Any

_MISTAKEN = {
    "partially_observed": "partially_observable partial_observability is_partially_observed pomdp is_pomdp",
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


def misnamed_members(model: Any) -> list[str]:
    """A warning for each."""
    own = {
        *getattr(model, "__dict__", ()),
        *(name for cls in type(model).__mro__ if not _is_toolkits(cls) for name in vars(cls)),
    }
    return [
        f"{type(model).__name__} has `{wrong}` but no `{right}`, so {_OTHERWISE[right]}. "
        f"If that is not meant, give it `{right}`."
        for right, wrongs in _MISTAKEN.items()
        for wrong in wrongs.split()
        if wrong in own and not hasattr(model, right)
    ]


def _is_toolkits(cls: type) -> bool:
    return cls.__module__.startswith("mctsplan.")
