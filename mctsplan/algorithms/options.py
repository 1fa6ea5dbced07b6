"""The groups of options that presets take."""

from dataclasses import dataclass

from mctsplan.validation import require_count, require_flag, require_number

DEEPEST = 63
"""The most plies of a minimax search."""
MOST_VISITS = 10**9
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

    @property
    def is_informed(self) -> bool:
        return any((self.decisive, self.replies, self.greedy, self.mast))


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


@dataclass(frozen=True, kw_only=True)
class Rave:
    """Rapid action value estimation: an action is also credited where it was played later in a simulation."""

    bias: float = 0.001
    """The higher, the sooner an action's own returns take over."""
    reference: int = 0
    """GRAVE: a node with no more visits than this borrows the estimates of one above it."""

    def __post_init__(self) -> None:
        require_number("bias", self.bias, 0, MOST_VISITS, above=True)
        require_count("reference", self.reference, least=0, most=MOST_VISITS)


@dataclass(frozen=True, kw_only=True)
class Priors:
    """What selection assumes of an action that has few visits. Values are shares of the range of returns."""

    visits: float = 0.0
    """It starts with this many, at the value that the model's `prior` gives it."""
    bias: float = 0.0
    """The weight of progressive bias, by the model's `prior`."""
    history: float = 0.0
    """The weight of progressive history, by the action's mean over the whole search."""
    urgency: float | None = None
    """First-play urgency: the score of an untried action. By default each is tried before any is repeated."""

    def __post_init__(self) -> None:
        for name in ("visits", "bias", "history"):
            require_number(name, getattr(self, name), 0, MOST_VISITS)
        if self.urgency is not None:
            require_number("urgency", self.urgency, 0)


@dataclass(frozen=True, kw_only=True)
class Minimax:
    """Minimax searches within UCT, each given by its depth. Those from `greedy` on use the leaf value."""

    rollouts: int = 0
    """MR: before each step of a rollout, to take forced wins and avoid forced losses."""
    selection: int = 0
    """MS: from each action that has `after` visits, for a proof."""
    backup: int = 0
    """MB: from the siblings of an action that is proven to lose."""
    greedy: int = 0
    """IR: for the greedy steps of a rollout."""
    cutoff: int = 0
    """IC: in place of the leaf value, where a rollout is cut off."""
    priors: int | None = None
    """IP: from each action that has `after` visits, to give it `weight` more at that value. May be 0."""
    implicit: float = 0.0
    """Not a depth: the weight in selection, from 0 to 1, of the minimax of the tree's own leaf values."""
    after: int = 1
    weight: float = 1_000.0

    def __post_init__(self) -> None:
        for name in ("rollouts", "selection", "backup", "greedy", "cutoff"):
            require_count(name, getattr(self, name), least=0, most=DEEPEST)
        if self.priors is not None:
            require_count("priors", self.priors, least=0, most=DEEPEST)
        require_number("implicit", self.implicit, 0, 1)
        require_count("after", self.after, least=0, most=MOST_VISITS)
        require_number("weight", self.weight, 0, MOST_VISITS, above=True)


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
