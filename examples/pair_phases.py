"""Draw the four phases of the first simulations in Pair, as the real search made them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from pair import FREE, Pair

import mctsplan

Moves = tuple[int, ...]
"""A position, as the boxes taken on the way to it."""
Statistics = dict[Moves, tuple[int, float]]
"""The visits and the value of the move into each position in the tree."""

PHASES = ("selection", "expansion", "rollout", "backup")
ACTIVE, QUIET, INK = "#d95f02", "#b8bec7", "#30343b"
OWNERS = {FREE: "white", 0: "#3b75af", 1: "#f2c14e"}
BOX = 0.2


@mctsplan.compiled(checked=False)  # the checks would refuse the log
class LoggedPair(Pair):
    """Pair, run as Python, which notes each step that the search takes."""

    log: list[tuple[int, float]] = []  # noqa: RUF012

    def step(self, state: mctsplan.State, action: int) -> tuple[tuple[float, float], bool]:
        rewards, done = super().step(state, action)
        self.log.append((action, rewards[0]))
        return rewards, done


@dataclass
class Simulation:
    moves: Moves
    reward: float
    """For the first player."""
    before: Statistics
    after: Statistics

    def depth_in(self, tree: Statistics) -> int:
        return sum(self.moves[: depth + 1] in tree for depth in range(len(self.moves)))


def watch(count: int, seed: int) -> Iterator[Simulation]:
    """Search one simulation at a time. The planner keeps its tree between calls."""
    planner = mctsplan.Planner(LoggedPair(), "uct", seed=seed, fast_lane=False)
    before: Statistics = {}
    for _ in range(count):
        LoggedPair.log.clear()
        after = statistics(planner.plan(mctsplan.Budget(simulations=1)).tree.branches)
        moves, rewards = zip(*LoggedPair.log, strict=True)
        yield Simulation(moves, sum(rewards), before, after)
        before = after


def statistics(branches: tuple[Any, ...], above: Moves = ()) -> Statistics:
    found = {}
    for branch in branches:
        if branch.visits:
            moves = (*above, branch.action)
            found |= {moves: (branch.visits, branch.value), **statistics(branch.children, moves)}
    return found


def columns_of(tree: Statistics) -> dict[Moves, float]:
    """Leaves side by side, and each other position above the middle of its leaves."""
    leaves = sorted(moves for moves in tree if not any(other[:-1] == moves for other in tree))
    columns = {}
    for moves in [(), *tree]:
        below = [at for at, leaf in enumerate(leaves) if leaf[: len(moves)] == moves]
        columns[moves] = (below[0] + below[-1] - len(leaves) + 1) / 2
    return columns


def draw_position(ax: Axes, moves: Moves, x: float, active: bool, note: str = "") -> None:
    left, y = x - 2 * BOX, len(moves)
    for box in range(4):
        colour = OWNERS[moves.index(box) % 2 if box in moves else FREE]
        ax.add_patch(
            Rectangle((left + box * BOX, y - BOX / 2), BOX, BOX, fc=colour, ec=INK, lw=0.6, zorder=3)
        )
    if active:
        ax.add_patch(
            Rectangle((left - 0.04, y - BOX / 2 - 0.04), 4 * BOX + 0.08, BOX + 0.08, fc=ACTIVE, zorder=2)
        )
    style = {"color": ACTIVE if active else INK, "bbox": {"fc": "white", "ec": "none", "pad": 0.6}}
    ax.text(x, y + 0.2, note.replace("-", "−"), ha="center", va="top", fontsize=8, **style)


def draw_phase(ax: Axes, simulation: Simulation, phase: str) -> None:
    moves, after = simulation.moves, simulation.after
    selected, grown = simulation.depth_in(simulation.before), simulation.depth_in(after)
    depths = {
        "selection": range(selected + 1),
        "expansion": range(selected + 1, grown + 1),
        "rollout": range(grown + 1, len(moves) + 1),
        "backup": range(grown + 1),
    }
    active = {moves[:depth] for depth in depths[phase]}
    known = after if phase == "backup" else simulation.before
    columns = columns_of(after)

    for position in {(), *(known if phase == "selection" else after), *active}:
        x = columns.get(position, columns[moves[:grown]])
        note = "{} | {:.2g}".format(*known[position]) if position in known else ""
        if phase == "rollout" and position == moves:
            note = {1: "blue wins", 0: "draw", -1: "yellow wins"}[round(simulation.reward)]
        draw_position(ax, position, x, position in active, note)
        if position:
            ax.plot(
                [columns.get(position[:-1], x), x],
                [len(position) - 1, len(position)],
                color=ACTIVE if position in active else QUIET,
                linestyle="-" if position in after else ":",
                zorder=1,
            )


def main() -> None:
    simulations = list(watch(6, seed=1591))  # a seed whose first simulations are easy to tell
    for number, simulation in enumerate(simulations, 1):
        print(f"simulation {number}: boxes {simulation.moves}, reward {simulation.reward:+g} for blue")

    for number in (1, 5, 6):
        simulation = simulations[number - 1]
        depth = len(simulation.moves)
        figure, panels = plt.subplots(1, 4, figsize=(11.6, 0.8 + 0.55 * depth), layout="constrained")
        for ax, phase in zip(panels, PHASES, strict=True):
            draw_phase(ax, simulation, phase)
            ax.set(title=phase, xlim=(-2.6, 2.6), ylim=(depth + 0.55, -0.3), aspect="equal")
            ax.set_axis_off()
        figure.savefig(f"pair_simulation_{number}.png")


if __name__ == "__main__":
    main()
