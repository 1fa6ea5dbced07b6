"""The named algorithms. Each is a short composition of rules and parts."""

from mctsplan.algorithms.algorithm import Algorithm, Part
from mctsplan.algorithms.compose import PRESETS as PRESETS
from mctsplan.algorithms.compose import compose, preset
from mctsplan.algorithms.options import DEEPEST, Macros, Minimax, Priors, Rave, Rollout, Widening
from mctsplan.algorithms.parts.automatic import Automatic
from mctsplan.algorithms.parts.best_first import BestFirst
from mctsplan.algorithms.parts.children import ActionSequences, NoSearch, SampledStates, States
from mctsplan.algorithms.parts.games import AlphaBeta, Enhancements
from mctsplan.algorithms.parts.guided import Guidance, SequentialHalving
from mctsplan.algorithms.parts.hidden import Histories, LearnedTables
from mctsplan.algorithms.parts.learning import Learning
from mctsplan.algorithms.parts.macros import MacroActions
from mctsplan.algorithms.parts.populations import FittedFeedback, Plans, Sampling
from mctsplan.algorithms.parts.sequences import EFFORT, Annealing, Nmcs, Nrpa, SequenceTree
from mctsplan.algorithms.rules import BACKUPS, named_selection
from mctsplan.errors import SettingError
from mctsplan.search.data.populations import CROSS_ENTROPY, PATH_INTEGRAL
from mctsplan.search.rules.interface import Backup, Selection
from mctsplan.search.selection.gumbel import ImprovedPolicy
from mctsplan.validation import require_choice, require_count, require_flag

INTERIORS = ("puct", "policy")
_ROLLOUT, _PRIORS, _MINIMAX = Rollout(), Priors(), Minimax()
_ACTIONS, _OUTCOMES = Widening(), Widening(k=1.0)
_HABIT, _OBSERVATIONS = Rollout(habit=True), Widening(5.0, 0.1)


@preset
def auto(
    *,
    depth: int | None = None,
    exploration: float | None = None,
    selection: Selection | str | None = None,
    final: str | None = None,
    rollout: Rollout = _ROLLOUT,
    reuse: bool = True,
    across_episodes: bool = False,
) -> Algorithm:
    """Chooses from the problem's traits and the budget; the result says what it chose."""
    require_flag("across_episodes", across_episodes)
    exploration = 0.0 if exploration is None else exploration
    return Algorithm(
        children=Automatic(),
        selection=named_selection(selection),
        exploration=exploration,
        final=final,
        depth=depth,
        rollout=rollout,
        reuse=reuse,
    )


@preset
def uct(
    exploration: float = 0.7,
    *,
    selection: Selection | str = "ucb1",
    backup: Backup | str = "mean",
    transpositions: bool = False,
    final: str | None = None,
    depth: int | None = None,
    rollout: Rollout = _ROLLOUT,
    solver: bool = False,
    rave: Rave | None = None,
    priors: Priors = _PRIORS,
    minimax: Minimax = _MINIMAX,
    actions: Widening | None = None,
    expand_after: int = 0,
    reuse: bool = True,
    effort: float = EFFORT,
) -> Algorithm:
    """Upper confidence bounds on a tree, or a graph, of states."""
    return compose(
        locals(), States(transpositions, actions, expand_after), Enhancements(solver, rave, priors, minimax)
    )


@preset
def open_loop(
    exploration: float = 0.7,
    *,
    selection: Selection | str = "ucb1",
    backup: Backup | str = "mean",
    final: str | None = None,
    depth: int | None = None,
    rollout: Rollout = _ROLLOUT,
    actions: Widening | None = None,
    macros: Macros | None = None,
    reuse: bool = True,
    decay: float | None = None,
) -> Algorithm:
    """A tree of action sequences, for states that never recur."""
    return compose(locals(), ActionSequences(actions), MacroActions(macros, decay))


@preset
def dpw(
    exploration: float = 0.7,
    *,
    selection: Selection | str = "ucb1",
    backup: Backup | str = "mean",
    final: str | None = None,
    depth: int | None = None,
    rollout: Rollout = _ROLLOUT,
    actions: Widening | None = _ACTIONS,
    outcomes: Widening | None = _OUTCOMES,
    reuse: bool = True,
) -> Algorithm:
    """UCT with progressive widening of actions and of outcomes."""
    return compose(locals(), SampledStates(actions, outcomes))


@preset
def flat(
    exploration: float = 0.7,
    *,
    selection: Selection | str = "even",
    final: str | None = "max",
    depth: int | None = None,
    rollout: Rollout = _ROLLOUT,
    actions: Widening | None = None,
) -> Algorithm:
    """Rollouts from each of the root's actions, and no tree."""
    return compose(locals(), ActionSequences(actions, tree_depth=1), reuse=False)


@preset
def fitted_q(*, depth: int | None = None, across_episodes: bool = False, reuse: bool = True) -> Algorithm:
    """Fits action values to its simulations, and corrects them by rollouts with common random numbers."""
    return compose(locals(), Learning(across_episodes), selection=None, backup=None, final="max")


@preset
def pomcp(
    exploration: float = 0.35,
    *,
    selection: Selection | str = "ucb1",
    backup: Backup | str | None = None,
    final: str | None = None,
    depth: int | None = None,
    rollout: Rollout = _HABIT,
    actions: Widening | None = None,
    halving: bool = False,
    reuse: bool = True,
) -> Algorithm:
    """A tree of actions and observations, searched from the states of a belief."""
    return compose(locals(), Histories(single_player=True, actions=actions, halving=halving))


@preset
def pomcpow(
    exploration: float = 0.35,
    *,
    selection: Selection | str = "ucb1",
    backup: Backup | str | None = None,
    final: str | None = None,
    depth: int | None = None,
    rollout: Rollout = _HABIT,
    actions: Widening | None = None,
    observations: Widening = _OBSERVATIONS,
    halving: bool = False,
) -> Algorithm:
    """POMCP for continuous observations: it widens them, and weighs particles by their likelihood."""
    if observations is None:
        raise SettingError("pomcpow always widens observations. Use pomcp for a search that does not.")
    histories = Histories(single_player=True, actions=actions, observations=observations, halving=halving)
    return compose(locals(), histories, reuse=False)


@preset
def pbvi(*, depth: int | None = None, reuse: bool = True) -> Algorithm:
    """Point-based value iteration in tables that the simulations fill, for a hidden state of few values."""
    return Algorithm(children=LearnedTables(), final="max", depth=depth, reuse=reuse)


@preset
def ismcts(
    exploration: float = 0.7,
    *,
    selection: Selection | str = "ucb1",
    backup: Backup | str = "mean",
    view: str = "own",
    final: str | None = None,
    depth: int | None = None,
    rollout: Rollout = _ROLLOUT,
) -> Algorithm:
    """Information-set search, for games with hidden information: one tree for all determinisations."""
    return compose(locals(), Histories(single_player=False, view=view), reuse=False)


@preset
def determinised(
    exploration: float = 0.7,
    *,
    selection: Selection | str = "ucb1",
    backup: Backup | str = "mean",
    worlds: int = 20,
    final: str | None = None,
    depth: int | None = None,
    rollout: Rollout = _ROLLOUT,
) -> Algorithm:
    """UCT in a few determinisations, each searched as if nothing were hidden: the baseline for ISMCTS."""
    require_count("worlds", worlds)
    return compose(locals(), Histories(single_player=False, worlds=worlds), reuse=False)


@preset
def puct(
    exploration: float = 1.25,
    *,
    selection: Selection | str = "puct",
    backup: Backup | str = "mean",
    noise: float = 0.0,
    concentration: float = 0.3,
    temperature: float = 0.0,
    mix: float = 0.0,
    batch: int = 1,
    samples: int = 12,
    depth: int | None = None,
    rollout: Rollout = _ROLLOUT,
    outcomes: Widening | None = _OUTCOMES,
    reuse: bool = True,
) -> Algorithm:
    """AlphaZero's search: it tries actions as their priors suggest, and can take values from an evaluator."""
    guidance = Guidance(noise, temperature, mix, batch, samples, concentration)
    return compose(locals(), SampledStates(outcomes=outcomes), guidance)


@preset
def gumbel(
    exploration: float = 1.25,
    *,
    width: int = 16,
    scale: float = 0.1,
    interior: str = "puct",
    noise: float = 0.0,
    temperature: float = 0.0,
    mix: float = 0.0,
    batch: int = 1,
    samples: int = 12,
    depth: int | None = None,
    rollout: Rollout = _ROLLOUT,
    outcomes: Widening | None = _OUTCOMES,
    reuse: bool = True,
) -> Algorithm:
    """Sequential halving among the likeliest actions: it improves on its priors even in few simulations."""
    require_choice("interior", interior, INTERIORS)
    guidance = Guidance(noise, temperature, mix, batch, samples, halving=SequentialHalving(width, scale))
    selection = ImprovedPolicy(scale) if interior == "policy" else interior
    return compose(locals(), SampledStates(outcomes=outcomes), guidance)


@preset
def beam(
    exploration: float = 0.1,
    *,
    width: int = 4,
    selection: Selection | str = "ucb1",
    depth: int | None = None,
    effort: float = EFFORT,
) -> Algorithm:
    """Tree search that keeps only the best few nodes at each depth in turn."""
    return compose(
        locals(), States(), SequenceTree(effort=effort, width=width, expands_late=True), final="sequence"
    )


@preset
def anneal(*, depth: int | None = None) -> Algorithm:
    """Simulated annealing of the whole sequence, or else `beam`: a short trial of each decides."""
    annealing = Annealing(effort=0, width=4, expands_late=True)
    return compose(locals(), States(), annealing, exploration=0.1, selection="ucb1", final="sequence")


@preset
def nmcts(
    exploration: float = 0.1,
    *,
    level: int = 2,
    iterations: int = 16,
    width: int | None = 4,
    selection: Selection | str = "ucb1",
    depth: int | None = None,
    effort: float = EFFORT,
) -> Algorithm:
    """Nested tree search: the rollouts of each level are searches of the level below."""
    require_count("level", level)
    require_count("iterations", iterations)
    nested = SequenceTree(effort=effort, level=level, iterations=iterations, width=width, expands_late=True)
    return compose(locals(), States(), nested, final="sequence")


@preset
def nmcs(level: int | None = None, *, depth: int | None = None, effort: float = EFFORT) -> Algorithm:
    """Nested Monte-Carlo search: each level tries every action with the level below."""
    search = Nmcs(effort=effort, level=level)
    return Algorithm(
        children=States(), parts=(search,), backup=BACKUPS["best"], final="sequence", depth=depth
    )


@preset
def nrpa(
    level: int | None = None,
    *,
    iterations: int | None = None,
    rate: float = 1.0,
    deviations: float | None = None,
    depth: int | None = None,
    effort: float = EFFORT,
) -> Algorithm:
    """Nested rollout policy adaptation: rollouts learn to resemble the best sequence."""
    search = Nrpa(effort=effort, level=level, iterations=iterations, rate=rate, deviations=deviations)
    return Algorithm(
        children=States(), parts=(search,), backup=BACKUPS["best"], final="sequence", depth=depth
    )


@preset
def cem(
    depth: int = 30,
    *,
    population: int | None = None,
    elites: float = 0.15,
    noise: float = 0.5,
    beta: float = 1.0,
) -> Algorithm:
    """The cross-entropy method, with iCEM's coloured noise and kept elites: a baseline for control."""
    return _planning(Sampling(CROSS_ENTROPY, population, noise, beta, elites=elites), depth)


@preset
def mppi(
    depth: int = 30,
    *,
    population: int | None = None,
    temperature: float = 0.1,
    noise: float = 0.3,
    beta: float = 1.0,
) -> Algorithm:
    """Model predictive path integral control, which averages plans by their returns: a baseline too."""
    return _planning(Sampling(PATH_INTEGRAL, population, noise, beta, temperature=temperature), depth)


@preset
def feedback(depth: int = 30, *, learn: bool = True) -> Algorithm:
    """Improves a plan of continuous actions by sampling, and by feedback and a policy learned from that."""
    return _planning(FittedFeedback(learn), depth)


def _planning(part: Part, depth: int) -> Algorithm:
    return Algorithm(children=Plans(), parts=(part,), backup=BACKUPS["mean"], final="sequence", depth=depth)


@preset
def best_first(*, depth: int | None = None, reuse: bool = True) -> Algorithm:
    """Expands a graph from saved states, and never plays a step twice: for puzzles and mazes."""
    children = States(transpositions=True)
    return Algorithm(children=children, parts=(BestFirst(),), final="max", depth=depth, reuse=reuse)


@preset
def alpha_beta(depth: int | None = None) -> Algorithm:
    """Iterative-deepening minimax, on the game's leaf values if it has any: a baseline opponent."""
    if depth is not None:
        require_count("depth", depth, most=DEEPEST)
    return Algorithm(children=States(), parts=(AlphaBeta(),), final="sequence", depth=depth, reuse=False)


@preset
def random() -> Algorithm:
    """A random legal action, with no search: the baseline."""
    return Algorithm(children=NoSearch(), reuse=False)
