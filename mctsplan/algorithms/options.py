"""What an algorithm can set."""

from dataclasses import dataclass, field
from functools import cached_property

from mctsplan.algorithms.enhancements import MOST_VISITS, Minimax, Priors, Rave
from mctsplan.errors import SettingError
from mctsplan.validation import require_choice, require_count, require_flag, require_number

SELECTIONS = ("even", "ucb1", "ucb1-tuned", "sp-mcts")
BACKUPS = ("mean", "bellman", "best", "max")
INTERIORS = ("puct", "policy")
VIEWS = ("own", "each")
FINAL_MOVES = ("max", "robust", "max-robust", "secure", "sequence")
EFFORT = 200.0
_WIDEST_BEAM = 10_000
_LARGEST_BATCH = 4_096
_LONGEST_ROLLOUT = 10_000_000


@dataclass(frozen=True)
class Widening:
    """Progressive widening: after n visits, a node has at most k·n^alpha children."""

    k: float = 2.0
    alpha: float = 0.5

    def __post_init__(self) -> None:
        require_number("k", self.k, 0, above=True)
        require_number("alpha", self.alpha, 0, 1)


@dataclass(frozen=True, kw_only=True)
class Rollout:
    """How a simulation goes on below the tree."""

    steps: int | None = None
    """The most steps. By default it plays to the end, or takes none if a leaf value stands in for it."""
    hold: float = 1.0
    """Each rollout repeats its actions for a mean time between 1 and this."""
    decisive: bool = False
    """Play an action that wins at once, if there is one."""
    replies: int = 0
    """Last good reply with forgetting: answer the last move, or with 2 the last two, as a winner did."""
    greedy: float = 0.0
    """The probability, 1 − ε, of following the model's heuristic."""
    mast: float = 0.0
    """The probability of playing the action whose mean return over the whole search is highest."""
    habit: bool = False
    """Without a rollout policy, repeat one action, if trials before the first decision show that it pays."""
    count: int = 1
    """The rollouts from each leaf. Their mean counts as one simulation."""

    def __post_init__(self) -> None:
        if self.steps is not None:
            require_count("steps", self.steps, least=0, most=_LONGEST_ROLLOUT)
        require_count("count", self.count, most=MOST_VISITS)
        require_number("hold", self.hold, 1)
        require_flag("decisive", self.decisive)
        require_flag("habit", self.habit)
        require_count("replies", self.replies, least=0, most=2)
        require_number("greedy", self.greedy, 0, 1)
        require_number("mast", self.mast, 0, 1)


@dataclass(frozen=True, kw_only=True)
class Macros:
    """Macro-actions: an edge of the tree lasts while the model's `continuation` carries its action on."""

    repeat: int = 1
    """Also hold each action for this many steps."""
    reach: int | None = None
    """The tree grows only within this many steps of the root."""

    def __post_init__(self) -> None:
        require_count("repeat", self.repeat, most=_LONGEST_ROLLOUT)
        if self.reach is not None:
            require_count("reach", self.reach, most=_LONGEST_ROLLOUT)


@dataclass(frozen=True, kw_only=True, repr=False)
class Algorithm:
    """A setting of the search loop. Presets such as `uct()` make one; `str()` gives its text form."""

    name: str
    exploration: float = 0.7
    selection: str = "ucb1"
    backup: str | None = "mean"
    transpositions: bool = False
    final: str | None = None
    depth: int | None = None
    rollout: Rollout = field(default_factory=Rollout)
    actions: Widening | None = None
    outcomes: Widening | None = None
    solver: bool = False
    rave: Rave | None = None
    priors: Priors = field(default_factory=Priors)
    minimax: Minimax = field(default_factory=Minimax)
    expand_after: int = 0
    reuse: bool = True
    effort: float = EFFORT
    level: int | None = None
    iterations: int | None = None
    width: int | None = None
    rate: float = 1.0
    deviations: float | None = None
    macros: Macros | None = None
    decay: float | None = None
    observations: Widening | None = None
    view: str = "own"
    worlds: int | None = None
    scale: float = 0.1
    interior: str = "puct"
    noise: float = 0.0
    concentration: float = 0.3
    temperature: float = 0.0
    mix: float = 0.0
    batch: int = 1
    samples: int = 12

    def __post_init__(self) -> None:
        require_number("exploration", self.exploration, 0)
        require_choice("selection", self.selection, SELECTIONS)
        if self.backup is not None or not self.name.startswith("pomcp"):  # those choose by the traits
            require_choice("backup", self.backup, BACKUPS)
        require_flag("transpositions", self.transpositions)
        require_flag("reuse", self.reuse)
        require_flag("solver", self.solver)
        require_count("expand_after", self.expand_after, least=0, most=MOST_VISITS)
        if self.final is not None:
            require_choice("final move", self.final, FINAL_MOVES)
        require_number("effort", self.effort, 0)
        require_number("rate", self.rate, 0)
        if self.deviations is not None:
            require_number("deviations", self.deviations, 0)
        for name in ("depth", "level", "iterations", "width", "worlds"):
            if getattr(self, name) is not None:
                require_count(name, getattr(self, name))
        require_number("width", self.width or 1, 1, _WIDEST_BEAM)
        for name, group in GROUPS.items():
            value = getattr(self, name)
            if not isinstance(value, group) and (value is not None or group not in OPTIONAL_GROUPS):
                raise SettingError(f"{name}={value!r} is not valid. Give a mctsplan.{group.__name__}(...).")
        if self.backup == "bellman" and self.selection != "ucb1":
            raise SettingError(
                f"selection={self.selection!r} needs sampled returns. Leave it out, or backup=bellman."
            )
        if self.backup == "best" and self.transpositions:
            raise SettingError("backup=best follows sequences, not states. Leave out transpositions=true.")
        if self.final == "sequence" and (self.backup != "mean" or self.rollout != Rollout()):
            raise SettingError(
                "The best sequence is kept from whole, plain rollouts. Leave out backup= and rollout options."
            )
        require_choice("view", self.view, VIEWS)
        self._check_real_time()
        self._check_enhancements()
        self._check_guidance()
        if self.rollout.count > 1 and (
            self.backup == "best"
            or self.rave
            or self.priors.history
            or self.rollout.mast
            or self.rollout.replies
        ):
            raise SettingError(
                "rollout.count averages rollouts, and backup=best, RAVE, history, MAST and replies learn "
                "from each one's moves. Leave out one or the other."
            )

    def _check_guidance(self) -> None:
        require_choice("interior", self.interior, INTERIORS)
        require_number("scale", self.scale, 0, 1_000)
        require_number("noise", self.noise, 0, 1 if self.name == "puct" else 1_000)
        require_number("concentration", self.concentration, 0, above=True)
        require_number("temperature", self.temperature, 0)
        require_number("mix", self.mix, 0, 1)
        require_count("batch", self.batch, most=_LARGEST_BATCH)
        require_count("samples", self.samples, most=_LARGEST_BATCH)
        if self.name in ("puct", "gumbel") and (self.informs_rollouts or self.rollout.habit):
            raise SettingError(
                f"{self.name} takes only rollout.steps, .hold and .count. Leave out the others."
            )

    def _check_real_time(self) -> None:
        if self.decay is not None:
            require_number("decay", self.decay, 0, 1, above=True)
            if not self.reuse:
                raise SettingError("decay fades the tree that is kept. Leave out reuse=false, or else decay.")
        if (self.macros or self.decay) and (
            self.backup == "best" or self.is_enhanced or self.final == "sequence"
        ):
            raise SettingError(
                "macros and decay need backup=mean or max, and plain rollouts. Leave out the other options."
            )
        if self.macros and (self.rollout.hold > 1 or self.rollout.habit):
            raise SettingError("Rollouts play macro-actions too. Leave out rollout.hold and rollout.habit.")
        if self.rollout.habit and (self.backup == "best" or self.rollout.hold > 1 or self.informs_rollouts):
            raise SettingError(
                "rollout.habit plays one action. Leave out backup=best and other rollout options."
            )
        if self.backup == "max" and (self.transpositions or self.selection not in ("ucb1", "even")):
            raise SettingError("backup=max needs a tree and ucb1. Leave out transpositions= and selection=.")

    def _check_enhancements(self) -> None:
        """Refuse those that would have no effect."""
        minimax, steps = self.minimax, self.rollout.steps
        if self.informs_rollouts and (steps == 0 or (steps is None and minimax.cutoff)):
            raise SettingError("Rollouts are informed, but take no step. Give rollout.steps above 0.")
        if minimax.priors is None and (
            minimax.weight != Minimax.weight or (minimax.after != Minimax.after and not minimax.selection)
        ):
            raise SettingError(
                "minimax.after and minimax.weight tune a search that is off. Add minimax.priors."
            )
        if self.is_enhanced and (self.backup != "mean" or self.final == "sequence" or self.rollout.hold > 1):
            raise SettingError(
                "The enhancements for games need means and plain steps. Leave out backup=, final=sequence "
                "and rollout.hold, or else the enhancements."
            )
        if (self.minimax.selection or self.minimax.backup) and not self.solver:
            raise SettingError("minimax.selection and minimax.backup look for proofs. Add solver=true.")
        if self.minimax.greedy and not self.rollout.greedy:
            raise SettingError(
                "minimax.greedy says how rollouts are greedy. Add how often: rollout.greedy=0.9."
            )

    @property
    def informs_rollouts(self) -> bool:
        rollout = self.rollout
        return any((rollout.decisive, rollout.replies, rollout.greedy, rollout.mast, self.minimax.rollouts))

    @cached_property
    def informs_selection(self) -> bool:
        by_minimax = self.minimax.priors is not None or self.minimax.implicit > 0
        return self.rave is not None or self.priors != Priors() or by_minimax

    @cached_property  # every decision asks
    def is_enhanced(self) -> bool:
        return self.solver or self.informs_selection or self.informs_rollouts or self.minimax != Minimax()

    def __repr__(self) -> str:
        return self._text

    @cached_property
    def _text(self) -> str:
        from mctsplan.algorithms.text import to_text

        return to_text(self)


GROUPS: dict[str, type] = {
    "rollout": Rollout,
    "actions": Widening,
    "outcomes": Widening,
    "observations": Widening,
    "macros": Macros,
    "rave": Rave,
    "priors": Priors,
    "minimax": Minimax,
}
OPTIONAL_GROUPS = (Widening, Rave, Macros)
