"""From `puct` and `gumbel` to the core's settings, or to a refusal."""

from mctsplan.algorithms.options import Algorithm, Rollout
from mctsplan.errors import SettingError
from mctsplan.search.guided.data import Guidance

GUIDED = ("puct", "gumbel")


def refuse_unguided(algorithm: Algorithm) -> None:
    """For a planner with an evaluator."""
    if algorithm.name not in ("auto", "random", *GUIDED):
        raise SettingError(
            f"{algorithm} cannot use an evaluator. Choose auto, puct or gumbel, or give leaf_value= instead."
        )


def rival_of_values(algorithm: Algorithm, hooks: list[str]) -> str | None:
    """An argument that would have no effect if the evaluator gave values."""
    if algorithm.mix:
        return None
    rivals = [f"{name}=" for name in hooks if name != "propose_action"]
    return next(iter(rivals + ["the option rollout"] * (algorithm.rollout != Rollout())), None)


def guidance_for(algorithm: Algorithm) -> Guidance:
    if algorithm.name not in GUIDED:
        return Guidance()
    return Guidance(
        any=True,
        halving=algorithm.name == "gumbel",
        by_policy=algorithm.interior == "policy",
        scale=algorithm.scale,
        width=algorithm.width or 0,
        noise=algorithm.noise,
        concentration=algorithm.concentration,
        temperature=algorithm.temperature,
        mix=algorithm.mix,
        batch=algorithm.batch,
        samples=algorithm.samples,
    )
