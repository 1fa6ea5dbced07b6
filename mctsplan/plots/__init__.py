"""Pictures of a search result or a belief. Each takes optional axes and returns them; none opens a window."""

from mctsplan.plots.belief import plot_belief
from mctsplan.plots.convergence import plot_convergence
from mctsplan.plots.root_values import plot_root_values
from mctsplan.plots.tree import plot_tree

__all__ = ["plot_belief", "plot_convergence", "plot_root_values", "plot_tree"]
