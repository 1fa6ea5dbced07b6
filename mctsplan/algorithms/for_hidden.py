"""From the algorithms for hidden state to the core's settings, or to a refusal; and what `auto` chooses."""

from mctsplan.algorithms.options import VIEWS, Algorithm
from mctsplan.algorithms.presets import ismcts, pomcp, pomcpow
from mctsplan.errors import ProblemError, SettingError
from mctsplan.model.adapter import Traits
from mctsplan.model.probe import MeasuredTraits
from mctsplan.search.hidden.data import WORLD, Uncertainty

_SEARCHING_HISTORIES = ("pomcp", "pomcpow", "ismcts", "determinised")
_IGNORING_STATES = ("auto", "random", "flat", "open-loop")
_POMCP, _POMCPOW, _OWN, _EACH = pomcp(), pomcpow(), ismcts(), ismcts(view="each")


def refuse_unfit_for_hidden(algorithm: Algorithm, traits: Traits, who: str | None) -> None:
    name, kind = traits.name, algorithm.name
    if kind not in _SEARCHING_HISTORIES:
        if traits.hidden and (who or kind not in _IGNORING_STATES or algorithm.backup == "best"):
            raise ProblemError(
                f"{who or algorithm} needs a fully observed state, and that of {name} is hidden. "
                f"Plan in it with auto or {'ismcts' if traits.players > 1 else 'pomcp'}."
            )
        return
    if (
        algorithm.backup not in ("mean", "max", None)
        or algorithm.is_enhanced
        or algorithm.final == "sequence"
    ):
        raise SettingError(f"{algorithm} is not valid. Give backup=mean or max, and plain rollouts.")
    alone, listed = kind.startswith("pomcp"), traits.actions.count > 0
    needs = [
        (traits.hidden, f"a hidden state, and {name} is fully observed. Use auto or uct, or give a belief="),
        (traits.players == 1 or not alone, f"a single player, and {name} has {traits.players}. Use ismcts"),
        (
            listed or alone,
            f"actions that can be listed, and those of {name} are {traits.actions.space}. Use pomcp",
        ),
        (
            traits.has_likelihood or kind != "pomcpow",
            f"a likelihood, and {name} has none. Add one, or use pomcp",
        ),
        (
            not (listed and algorithm.actions),
            f"vectors to widen, and {name} lists its actions. Leave out actions=",
        ),
    ]
    for need in (need for met, need in needs if not met):
        raise ProblemError(f"{kind} needs {need}.")


def uncertainty_for(algorithm: Algorithm, traits: Traits) -> Uncertainty:
    if algorithm.name not in _SEARCHING_HISTORIES:
        return Uncertainty()
    widening = algorithm.observations
    return Uncertainty(
        any=True,
        outlook=WORLD if algorithm.worlds else VIEWS.index(algorithm.view),
        worlds=algorithm.worlds or 0,
        observation_k=widening.k if widening else 0.0,
        observation_alpha=widening.alpha if widening else 0.0,
        prefers=traits.has_prior,
    )


def choose_for_hidden(traits: Traits, findings: MeasuredTraits) -> Algorithm:
    if traits.players > 1:
        return _EACH if findings.few_views else _OWN
    return _POMCPOW if traits.has_likelihood and not findings.few_outcomes else _POMCP
