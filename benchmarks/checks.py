"""What the checks in a compiled model cost: bundled models without them, against subclasses with them."""

from functools import partial
from typing import Any

from mctsplan import Budget, Planner
from mctsplan_envs import ConnectFour, Hex, Sailing, TicTacToe
from measure import machine, race

ROUNDS = 8


def rate(model: Any, seed: int) -> float:
    result = Planner(model, "uct", seed=seed).plan(Budget(seconds=0.15))
    return result.steps / result.seconds


def main() -> None:
    print(f"{machine()}\n")
    print("| Model | Steps a second, unchecked | Checked | Ratio | Rounds |\n| --- | --- | --- | --- | --- |")
    for cls in (TicTacToe, ConnectFour, Hex, Sailing):
        checked = type(f"Checked{cls.__name__}", (cls,), {})
        race(cls.__name__, partial(rate, cls()), partial(rate, checked()), ROUNDS)


if __name__ == "__main__":
    main()
