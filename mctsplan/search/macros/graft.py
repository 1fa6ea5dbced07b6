"""Moving the root by one step, which may end in the middle of an edge."""

from mctsplan.model.interface import rewind
from mctsplan.native.intrinsics import copy
from mctsplan.native.jit import entry, kernel
from mctsplan.search.data import NONE, Node, Search
from mctsplan.search.expand import list_actions
from mctsplan.search.macros.play import carries_on
from mctsplan.search.tree import add_node, try_edge


@entry
def graft(search: Search) -> bool:
    """Plant a root with every action that is legal now, and hang on it what the old tree knows of them."""
    tree, model, course = search.tree, search.model, search.course
    old, played = tree.nodes[tree.root], NONE
    for index in range(old.first_edge, old.first_edge + old.tried):
        played = index if tree.edges[index].action == course.played else played
    if played == NONE:
        return False
    rewind(model)
    search.walk.depth = 0
    tree.root = add_node(search, model.root_key)
    root, edge = tree.nodes[tree.root], tree.edges[played]
    list_actions(search, root)
    model.action = course.played
    if carries_on(search, 0):
        edge.action = model.action
        edge.value = (edge.value - course.openings[course.played].reward) / model.discount
        inherit(search, root, played)
    elif edge.child != NONE:
        child = tree.nodes[edge.child]
        for index in range(child.first_edge, child.first_edge + child.tried):
            inherit(search, root, index)
    return True


@kernel
def inherit(search: Search, root: Node, old: int) -> None:
    """Under decay only the subtree: the edge's own mean is from another state, and would sway the choice."""
    tree = search.tree
    for index in range(root.first_edge + root.tried, root.first_edge + root.edge_count):
        if tree.edges[index].action == tree.edges[old].action:
            new = try_edge(tree, root, index)
            tree.edges[new].child = tree.edges[old].child
            if not search.settings.macros.decay:
                copy(tree.edges + new, tree.edges + old, 1)
                root.visits += tree.edges[old].visits
            return
