"""Plan in an object that is no Gymnasium environment: it has step, action_space, clone and restore."""

from typing import Any

from gymnasium import spaces

import mctsplan

MOVES = ["fill small", "fill large", "empty small", "empty large", "small into large", "large into small"]


class Jugs:
    """Measure out 4 litres with jugs of 3 and 5, in the fewest moves."""

    action_space = spaces.Discrete(len(MOVES))

    def __init__(self) -> None:
        self.litres = (0, 0)

    def step(self, action: int) -> tuple[tuple[int, int], float, bool, bool, dict[str, Any]]:
        small, large = self.litres
        up, down = min(small, 5 - large), min(large, 3 - small)
        self.litres = [
            (3, large),
            (small, 5),
            (0, large),
            (small, 0),
            (small - up, large + up),
            (small + down, large - down),
        ][action]
        return self.litres, -1.0, 4 in self.litres, False, {}

    def clone(self) -> tuple[int, int]:
        return self.litres

    def restore(self, litres: tuple[int, int]) -> None:
        self.litres = litres


jugs = Jugs()
result = mctsplan.Planner(jugs, seed=0).plan(mctsplan.Budget(steps=3_000))
for action in result.principal_variation:
    litres, *_ = jugs.step(action)
    print(f"{MOVES[action]:16} -> {litres}")
print(f"moves: {len(result.principal_variation)}")
