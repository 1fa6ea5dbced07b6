"""A time limit for a whole game, and the strategies that divide it among moves (Baier and Winands 2016)."""

from dataclasses import dataclass
from functools import lru_cache

from mctsplan.errors import SettingError, unknown_name
from mctsplan.validation import require_number

STRATEGIES: dict[str, dict[str, float]] = {
    "exp": {},
    "open": {"factor": 1.5},
    "mid": {"factor": 1.5, "centre": 0.4, "width": 0.25},
    "kappa": {"factor": 4.0, "now": 0},
    "behind": {"factor": 1.0, "value": 0.5, "loops": 1},
    "unst": {"factor": 0.75, "loops": 2},
    "close": {"factor": 1.0, "gap": 0.6, "loops": 2},
    "stop": {"factor": 4.0, "share": 0.3},
}
"""Each strategy's options, with their defaults."""
_LARGEST = 1e9


@dataclass(frozen=True)
class GameClock:
    """`seconds` for all of one player's moves in a game.

    `strategy` is text, such as "exp", "stop:factor=3" or "mid+unst+stop".
    """

    seconds: float
    strategy: str = "stop"

    def __post_init__(self) -> None:
        require_number("seconds", self.seconds, 0, above=True)
        if not isinstance(self.strategy, str):
            raise unknown_name("time strategy", self.strategy, STRATEGIES)
        rules_of(self.strategy)


@lru_cache(maxsize=64)
def rules_of(strategy: str) -> dict[str, dict[str, float]]:
    """The options of each strategy that the text names."""
    rules = {}
    for part in strategy.lower().split("+"):
        name, _, rest = (word.strip() for word in part.partition(":"))
        if name not in STRATEGIES:
            raise unknown_name("time strategy", name, STRATEGIES)
        rules[name] = dict(STRATEGIES[name])
        for item in filter(str.strip, rest.split(",")):
            option, _, word = (word.strip() for word in item.partition("="))
            if option not in rules[name]:
                raise unknown_name(f"option of {name}", option, rules[name])
            try:
                rules[name][option] = float({"true": "1", "false": "0"}.get(word, word))
            except ValueError:
                raise SettingError(
                    f"{item.strip()!r} in {strategy!r} is not valid. Give name=number."
                ) from None
            require_number(option, rules[name][option], 0, _LARGEST, above=option in ("factor", "width"))
    return rules
