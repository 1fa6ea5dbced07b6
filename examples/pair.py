"""Pair, the tutorial's game: four boxes in a row, two players take one in turn, two adjacent boxes win."""

import numpy as np
from gymnasium import spaces

import mctsplan
from mctsplan import Random, State

FREE = -1


@mctsplan.compiled
class Pair:
    players = 2
    action_space = spaces.Discrete(4)

    def initial_state(self, rng: Random) -> State:
        return State(owners=np.full(4, FREE), moves=0)

    def player(self, state: State) -> int:
        return state.moves % 2

    def legal_actions(self, state: State, out: np.ndarray) -> int:
        count = 0
        for box in range(4):
            if state.owners[box] == FREE:
                out[count] = box
                count += 1
        return count

    def step(self, state: State, action: int) -> tuple[tuple[float, float], bool]:
        mover = self.player(state)
        state.owners[action] = mover
        state.moves += 1
        for box in range(3):
            if state.owners[box] == state.owners[box + 1] == mover:
                return ((1.0, -1.0) if mover == 0 else (-1.0, 1.0)), True
        return (0.0, 0.0), state.moves == 4


def main() -> None:
    planner = mctsplan.Planner(Pair(), "uct", budget=mctsplan.Budget(simulations=1_000), seed=0)
    result = planner.plan()
    print(result)
    mctsplan.plot_tree(result, label=lambda box: f"box {box}").figure.savefig("pair_tree.png")

    planner.advance(0)  # an outer box: the first player gives the win away
    print("The reply to box 0 is box", planner.plan().action)


if __name__ == "__main__":
    main()
