"""Pictures of a search result. Each takes optional axes and returns them; none opens a window."""

from mctsplan.plots.convergence import plot_convergence
from mctsplan.plots.root_values import plot_root_values
from mctsplan.plots.tree import plot_tree

__all__ = ["plot_convergence", "plot_root_values", "plot_tree"]
