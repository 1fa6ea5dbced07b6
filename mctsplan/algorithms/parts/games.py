"""The enhancements for games, and alpha-beta."""

import math
from dataclasses import dataclass

from mctsplan.algorithms.algorithm import Algorithm, Part, require_all
from mctsplan.algorithms.horizons import longest_rollout
from mctsplan.algorithms.options import DEEPEST, Minimax, Priors, Rave
from mctsplan.algorithms.parts.children import ActionSequences
from mctsplan.algorithms.rules import trait_needs
from mctsplan.errors import ProblemError, SettingError
from mctsplan.model.adapter import Traits
from mctsplan.search.backup.simple import MeanBackup
from mctsplan.search.data.games import GameSettings
from mctsplan.search.games.extension import GameEnhancements
from mctsplan.search.minimax.extension import IterativeDeepening
from mctsplan.search.selection.informed import INFORMED
from mctsplan.search.sequences.best import BestSequence
from mctsplan.search.setup import Setup
from mctsplan.validation import require_flag

_NO_PRIORS, _NO_MINIMAX = Priors(), Minimax()


def can_be_solved(traits: Traits) -> bool:
    """Whether minimax and the solver apply."""
    return all(_minimax_needs(traits).values())


def _minimax_needs(traits: Traits) -> dict[str, object]:
    name = traits.name
    return {
        f"two players, and {name} has {traits.players}": traits.players == 2,
        f"a game without chance, and {name} has chance": traits.deterministic,
        f"actions that can be listed, and those of {name} are {traits.actions.space}": traits.actions.count,
        f"undiscounted rewards, and {name} has the discount {traits.discount:g}": traits.discount == 1,
        f"a zero-sum game, and {name} declares no stake (the most that a player can win)": traits.stake,
    }


@dataclass(frozen=True)
class Enhancements(Part):
    """The solver, side statistics for selection, minimax hybrids, and the algorithm's informed rollouts."""

    solver: bool = False
    rave: Rave | None = None
    priors: Priors = _NO_PRIORS
    minimax: Minimax = _NO_MINIMAX

    needs_full_state = False

    def __post_init__(self) -> None:
        require_flag("solver", self.solver)

    def __bool__(self) -> bool:
        return self.solver or self.informs_selection or self.minimax != _NO_MINIMAX

    @property
    def informs_selection(self) -> bool:
        by_minimax = self.minimax.priors is not None or self.minimax.implicit > 0
        return self.rave is not None or self.priors != _NO_PRIORS or by_minimax

    @property
    def can_share_tree(self) -> bool:
        return not self.solver and self.minimax == _NO_MINIMAX

    def check(self, algorithm: Algorithm) -> None:
        """Refuse those that would have no effect."""
        minimax, rollout = self.minimax, algorithm.rollout
        informs_rollouts = rollout.is_informed or minimax.rollouts
        if informs_rollouts and rollout.habit:
            raise SettingError(
                "rollout.habit plays one action. Leave out backup=best and other rollout options."
            )
        if informs_rollouts and (rollout.steps == 0 or (rollout.steps is None and minimax.cutoff)):
            raise SettingError("Rollouts are informed, but take no step. Give rollout.steps above 0.")
        is_tuned = minimax.weight != Minimax.weight or (
            minimax.after != Minimax.after and not minimax.selection
        )
        if is_tuned and minimax.priors is None:
            raise SettingError(
                "minimax.after and minimax.weight tune a search that is off. Add minimax.priors."
            )
        if not isinstance(algorithm.backup, MeanBackup) or algorithm.final == "sequence" or rollout.hold > 1:
            raise SettingError(
                "The enhancements for games need means and plain steps. Leave out backup=, final=sequence "
                "and rollout.hold, or else the enhancements."
            )
        if (minimax.selection or minimax.backup) and not self.solver:
            raise SettingError("minimax.selection and minimax.backup look for proofs. Add solver=true.")
        if minimax.greedy and not rollout.greedy:
            raise SettingError(
                "minimax.greedy says how rollouts are greedy. Add how often: rollout.greedy=0.9."
            )

    def learns_from_moves(self, algorithm: Algorithm) -> bool:
        return bool(self.rave or self.priors.history or algorithm.rollout.mast or algorithm.rollout.replies)

    def require(self, algorithm: Algorithm, traits: Traits, who: object) -> None:
        rollout, priors, minimax, name = algorithm.rollout, self.priors, self.minimax, traits.name
        if not traits.actions.count or (algorithm.part(ActionSequences) and not traits.deterministic):
            raise ProblemError(
                f"{algorithm} needs states and listed actions. Leave out its rollout options, or use uct."
            )
        evaluating = {
            "minimax.greedy": minimax.greedy,
            "minimax.cutoff": minimax.cutoff,
            "minimax.implicit": minimax.implicit,
            "minimax.priors": minimax.priors is not None,
        }
        searching = evaluating | {
            "solver": self.solver,
            "minimax.rollouts": minimax.rollouts,
            "rollout.decisive": rollout.decisive and not traits.has_winning_action,
        }
        has_heuristic = (
            traits.has_heuristic or traits.has_prior or (traits.has_leaf_value and can_be_solved(traits))
        )
        by_prior = {"priors.visits": priors.visits, "priors.bias": priors.bias}
        for options, needs in (
            (searching, _minimax_needs(traits)),
            (evaluating, {f"a leaf_value, and {name} has none": traits.has_leaf_value}),
            (by_prior, trait_needs(traits, "prior")),
            (
                {"rollout.greedy": rollout.greedy},
                {f"a heuristic_action or a prior, and {name} has neither": has_heuristic},
            ),
        ):
            for option in (option for option, given in options.items() if given):
                require_all(option, needs, "Leave it out.")

    def configure(self, setup: Setup, algorithm: Algorithm, traits: Traits) -> None:
        settings, rollout, rave = setup.settings, algorithm.rollout, self.rave
        priors, minimax = self.priors, self.minimax
        by_leaf_values = bool(rollout.greedy) and not (traits.has_heuristic or traits.has_prior)
        settings.games = GameSettings(
            solver=self.solver,
            informed=self.informs_selection,
            recording=self.learns_from_moves(algorithm),
            rave_bias=rave.bias if rave else 0.0,
            rave_reference=rave.reference if rave else 0.0,
            prior_visits=priors.visits,
            bias=priors.bias,
            history=priors.history,
            urgency=math.inf if priors.urgency is None else priors.urgency,
            decisive=rollout.decisive and traits.has_winning_action,
            greedy=rollout.greedy,
            mast=rollout.mast,
            replies=rollout.replies,
            rollout_depth=max(minimax.rollouts, rollout.decisive and not traits.has_winning_action),
            selection_depth=minimax.selection,
            backup_depth=minimax.backup,
            greedy_depth=max(minimax.greedy, by_leaf_values),
            cutoff_depth=minimax.cutoff,
            prior_depth=minimax.priors or 0,
            prior_weight=0.0 if minimax.priors is None else minimax.weight,
            implicit=minimax.implicit,
            after=minimax.after,
        )
        if rollout.steps is None and minimax.cutoff:
            settings.rollout_steps = 0
        elif rollout.steps is None and (rollout.is_informed or minimax.rollouts):
            settings.rollout_steps = longest_rollout(settings.horizon)  # even if the model has a leaf value
        settings.has_priors |= bool(priors.visits or priors.bias)
        settings.has_closed, setup.needs_leaves = self.solver, True
        if self.informs_selection:
            setup.presenter = INFORMED
        setup.extensions.append(GameEnhancements)


@dataclass(frozen=True)
class OwnerCounts(Part):
    """Counts who owns each point at the end of a simulation, for the time strategy kappa."""

    def configure(self, setup: Setup, algorithm: Algorithm, traits: Traits) -> None:
        if not (traits.has_owner and setup.averages_returns and not setup.settings.lists_every_action):
            raise ProblemError(
                f"The time strategy kappa needs uct in a game with an owner method, such as Go, and "
                f"this is {traits.name}. Choose another strategy."
            )
        setup.settings.games.counts_owners = True
        if GameEnhancements not in setup.extensions:
            setup.extensions.insert(0, GameEnhancements)  # first, so that it displaces no other's hooks


@dataclass(frozen=True)
class AlphaBeta(Part):
    """Iterative deepening, in place of simulations."""

    def require(self, algorithm: Algorithm, traits: Traits, who: object) -> None:
        require_all(algorithm.name, _minimax_needs(traits), "Use auto or uct.")

    def configure(self, setup: Setup, algorithm: Algorithm, traits: Traits) -> None:
        settings = setup.settings
        settings.tree_depth, settings.keeps_sequence = 0, True
        settings.horizon = settings.games.deepening = min(settings.horizon, DEEPEST)
        setup.extensions += [BestSequence, IterativeDeepening]
