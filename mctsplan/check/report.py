"""What `check_model` says about a problem in which it found no fault."""

import textwrap
from dataclasses import dataclass

from mctsplan.model.adapter import Traits
from mctsplan.result import SearchResult


@dataclass(frozen=True, kw_only=True, repr=False)
class Report:
    """The problem's traits, how a planner would search it, and any warnings. Print it to read it."""

    name: str
    actions: str
    players: int
    discount: float
    deterministic: bool
    masked: bool
    simulator: str
    """How a planner simulates the problem."""
    algorithm: str
    """What `auto` chooses under the default budget."""
    steps_per_second: float
    """The speed of that search, including the search's own work."""
    warnings: tuple[str, ...]

    def __repr__(self) -> str:
        rows = {
            "actions": self.actions + ", masked" * self.masked,
            "players": self.players,
            "chance": "none" if self.deterministic else "yes",
            "discount": f"{self.discount:g}",
            "simulator": self.simulator,
            "auto chooses": self.algorithm,
            "steps a second": f"{float(f'{self.steps_per_second:.2g}'):,.0f}",
        }
        lines = [f"{self.name}: no fault found", *(f"  {label:<16}{value}" for label, value in rows.items())]
        lines += [textwrap.fill(f"Warning: {text}", 100, subsequent_indent="  ") for text in self.warnings]
        return "\n".join(lines)


def report_on(traits: Traits, result: SearchResult, warnings: list[str]) -> Report:
    return Report(
        name=traits.name,
        actions=str(traits.actions.space),
        players=traits.players,
        discount=traits.discount,
        deterministic=traits.deterministic,
        masked=traits.masked,
        simulator=result.simulator,
        algorithm=result.algorithm,
        steps_per_second=result.steps / result.seconds,
        warnings=tuple(dict.fromkeys(warnings)),
    )
