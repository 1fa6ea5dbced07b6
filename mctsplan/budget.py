"""How much one decision may cost."""

from dataclasses import dataclass

from mctsplan.errors import SettingError
from mctsplan.validation import require_count, require_number


@dataclass(frozen=True, kw_only=True)
class Budget:
    """Limits on one decision, or on a whole solve; the first reached ends it. `steps` counts model steps."""

    simulations: int | None = None
    steps: int | None = None
    seconds: float | None = None

    def __post_init__(self) -> None:
        if self.simulations is None and self.steps is None and self.seconds is None:
            raise SettingError("Budget() has no limit. Give simulations=, steps= or seconds=.")
        for name in ("simulations", "steps"):
            value = getattr(self, name)
            if value is not None:
                value = int(value) if isinstance(value, float) and value.is_integer() else value  # 1e6
                require_count(name, value)
                object.__setattr__(self, name, int(value))
        if self.seconds is not None:
            require_number("seconds", self.seconds, 0, above=True)

    def __repr__(self) -> str:
        return f"Budget({', '.join(f'{name}={value}' for name, value in vars(self).items() if value)})"


class DefaultBudget(Budget):
    """A budget that the user did not choose. Under it, a search stops once its choice is settled."""


def checked_budget(budget: object, hint: str = "") -> Budget | None:
    if budget is not None and not isinstance(budget, Budget):
        raise SettingError(
            f"budget={budget!r} is not a Budget. Say what it counts: mctsplan.Budget(steps=5_000).{hint}"
        )
    return budget


def default_budget(compiled: bool) -> Budget:
    """Enough for a few milliseconds of a compiled model or a fraction of a second of Python."""
    return DefaultBudget(steps=200_000 if compiled else 5_000, seconds=1.0)


def is_counted(budget: Budget) -> bool:
    """Whether the budget limits simulations or steps, which makes a search reproducible."""
    return bool(budget.simulations or budget.steps)
