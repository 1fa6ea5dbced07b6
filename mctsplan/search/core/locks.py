"""The lock of a node, for threads that share a tree."""

from mctsplan.native.intrinsics import try_lock
from mctsplan.native.jit import inlined
from mctsplan.search.data.core import Node
from mctsplan.search.data.search import Search


@inlined
def lock(search: Search, node: Node) -> None:
    while not try_lock(node):
        if search.simulation.abandoned:
            raise RuntimeError  # the other thread's error is the one that the user sees
