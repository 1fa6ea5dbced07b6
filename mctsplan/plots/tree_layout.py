"""Choosing the part of a tree that fits in a picture, and positioning its branches."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count

from mctsplan.plots.common import same_action
from mctsplan.result import Branch, SearchResult


@dataclass(eq=False)
class Box:
    """A branch in the picture, or the root."""

    branch: Branch | None
    level: int
    principal: bool
    row: float = 0.0
    children: list["Box"] = field(default_factory=list)

    def walk(self) -> Iterator["Box"]:
        """This box and all below it, each before its children."""
        yield self
        for child in self.children:
            yield from child.walk()


def lay_out(result: SearchResult, depth: int, rows: int) -> Box:
    """Choose the principal variation and the most visited branches, to `depth` and up to `rows` leaves."""
    root, order = Box(None, 0, principal=True), count()
    frontier: list[tuple[bool, float, float, int, Box, Box]] = []
    numbers: dict[Box, int] = {}

    def enqueue(parent: Box, branches: tuple[Branch, ...]) -> None:
        best = _principal(result, parent, branches)
        for branch in branches:
            if branch.visits:
                box = Box(branch, parent.level + 1, branch is best)
                numbers[box] = next(order)
                # Discount by depth, or the main line's descendants would take all the rows.
                priority = branch.visits * 0.25**box.level
                heapq.heappush(
                    frontier, (not box.principal, -priority, -branch.value, numbers[box], parent, box)
                )

    enqueue(root, result.tree.branches)
    leaves = 1
    while frontier:
        *_, parent, box = heapq.heappop(frontier)
        if parent.children and leaves == rows:
            continue
        leaves += bool(parent.children)  # a first child takes its parent's row
        parent.children.append(box)
        parent.children.sort(key=numbers.__getitem__)
        if box.branch and box.level < depth:
            enqueue(box, box.branch.children)
    _assign_rows(root)
    return root


def _principal(result: SearchResult, parent: Box, branches: tuple[Branch, ...]) -> Branch | None:
    """The branch that continues the principal variation, which follows the likeliest outcome."""
    if not parent.principal or parent.level >= len(result.principal_variation):
        return None
    action = result.principal_variation[parent.level]
    likeliest = max((branch.probability for branch in branches), default=1.0)
    candidates = (branch for branch in branches if branch.probability == likeliest)
    return next((branch for branch in candidates if same_action(branch.action, action)), None)


def _assign_rows(root: Box) -> None:
    boxes = list(root.walk())
    for row, leaf in enumerate(box for box in boxes if not box.children):
        leaf.row = row
    for box in reversed(boxes):
        if box.children:
            box.row = (box.children[0].row + box.children[-1].row) / 2
