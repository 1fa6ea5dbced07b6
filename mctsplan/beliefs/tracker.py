"""The planner's side of a belief: following the episode, and handing particles to the search."""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan.adapters.gymnasium.inspection import env_name
from mctsplan.adapters.gymnasium.wrappers import layers_of, planning_space
from mctsplan.adapters.problem import Problem, SimulationOptions
from mctsplan.beliefs.belief import Belief, filter_of
from mctsplan.beliefs.dynamics import Dynamics, ModelDynamics, Since
from mctsplan.beliefs.env_dynamics import EnvDynamics
from mctsplan.beliefs.monitors import EnvMonitor, ModelEnvMonitor, Monitor
from mctsplan.beliefs.particle_filter import ParticleFilter
from mctsplan.beliefs.step_count import StepCount
from mctsplan.beliefs.updater import BeliefUpdater, CustomBelief
from mctsplan.beliefs.weighted_states import Determinisations
from mctsplan.errors import ProblemError, SettingError
from mctsplan.model.adapter import Adapter
from mctsplan.model.definition import players_of
from mctsplan.model.hidden_adapters import HiddenAdapter
from mctsplan.model.interface import ModelInterface
from mctsplan.model.simulator import UNKNOWN, Unobserved
from mctsplan.native.bits import mix
from mctsplan.search.children.histories import history_key

_SHOWN_SAMPLES, _COMPARED_MASKS, _MOST_MASKS = 1000, 32, 1000
_history_key = history_key.py_func  # type: ignore[attr-defined]


def tracker_for(
    problem: Problem, belief: Any, seed: np.random.SeedSequence, before: "Tracker | None"
) -> "Tracker | None":
    """None if the model has `resample` and no belief is given. `before` tracked an earlier belief."""
    dynamics = filter_of(belief).dynamics if isinstance(belief, Belief) else None
    env, options = problem.env, problem.options
    if isinstance(dynamics, EnvDynamics) and env is not None:
        _refuse_access(options)
        _require_same_actions(dynamics, env_name(env), planning_space(layers_of(env)))
        return Tracker(dynamics, EnvMonitor(env, dynamics.simulator), belief, seed, before)

    if (model := problem.hidden_model()) is not None:
        _refuse_access(options)
    if belief is None and hasattr(model, "resample"):
        return None
    if model is None or players_of(model) > 1 or isinstance(dynamics, EnvDynamics):
        raise SettingError(
            f"belief={belief!r} does not fit this problem. Give a mctsplan.Belief made from the same "
            "environment, or from the same partially_observed model of one player; or leave it out."
        )
    reused = before.dynamics if before and isinstance(before.dynamics, ModelDynamics) else None
    own = reused or ModelDynamics(model, compiled=options.fast_lane and not options.hooks)
    if dynamics:
        _require_same_actions(dynamics, own.name, model.action_space)
        own.particles_of([belief.sample(np.random.default_rng(0))])
    monitor = Monitor() if env is None else ModelEnvMonitor(env, env.unwrapped)
    return Tracker(own, monitor, belief, seed, before)


def _refuse_access(options: SimulationOptions) -> None:
    for name in [*options.access, *["foresight"] * options.foresight]:
        remedy = "Give it a method action_masks() instead" if name == "mask" else "Leave it out"
        raise SettingError(f"{name}= is not available where an environment's state is hidden. {remedy}.")


def _require_same_actions(dynamics: Dynamics, name: str, space: Any) -> None:
    if (own := dynamics.adapter.traits.actions.space) != space:
        raise SettingError(
            f"The belief is about {dynamics.name}, whose actions are {own}, and those of {name} are {space}. "
            "Make it from the problem that the planner has, with all its wrappers."
        )


class Tracker:
    """Checks what the planner is told, updates the belief with it, and loads the belief for each search."""

    def __init__(
        self,
        dynamics: Dynamics,
        monitor: Monitor,
        belief: Any,
        seed: np.random.SeedSequence,
        before: "Tracker | None",
    ) -> None:
        self.dynamics, self._monitor = dynamics, monitor
        self._rng: np.random.Generator = before._rng if before else np.random.default_rng(seed)
        self.belief, self._updater = self._take(belief)
        is_prior = isinstance(self._updater, ParticleFilter) and self._updater.is_prior
        self._step_count: StepCount = StepCount(monitor, self._updater, dynamics.name)
        if before or not (belief is None or is_prior):
            self._step_count.take_as_present(before._step_count if before else None)
        self._legal: list[int] | None = None
        """What the real state allows, if that is known."""
        self._is_advanced = False
        """Whether no decision has followed the last advance."""
        self._key = self._loaded_key = 0
        self._version: object = object()
        """The belief's version when `_key`, the key of the history, was last right for it."""

    def _take(self, belief: Any) -> tuple[Any, BeliefUpdater]:
        if belief is None:
            belief = Belief(self.dynamics, seed=int(self._rng.integers(2**63)))
        elif isinstance(belief, Belief):
            filter_of(belief).adopt_seed(int(self._rng.integers(2**63)))
        elif not all(callable(getattr(belief, name, None)) for name in ("sample", "update")):
            raise SettingError(
                f"belief={belief!r} is not valid. Give a mctsplan.Belief, or an object with the methods "
                "sample(rng) and update(action, observation)."
            )
        return belief, filter_of(belief) if isinstance(belief, Belief) else CustomBelief(belief)

    def make_adapter(self, interface: ModelInterface, options: SimulationOptions) -> HiddenAdapter:
        return self.dynamics.make_adapter(interface, self._monitor.env, options)

    def reset(self) -> None:
        self._updater.reset()
        self._step_count, self._legal = StepCount(self._monitor, self._updater, self.dynamics.name), None

    def observe_start(self) -> None:
        """Take in the first observation, if the environment stands at a start and shows it."""
        progress, seen = self._monitor.progress(), self._monitor.observation()
        if progress and progress.steps == self._updater.steps == 0 and seen is not UNKNOWN:
            with suppress(ProblemError):  # the user may yet reset it, or supply a belief
                self._updater.observe_first(seen)

    def catch_up(self, observation: Any, info: Any) -> None:
        """Before a decision: see that no step was missed, and start the belief on a new episode."""
        updater, new_episode = self._updater, self._step_count.require(0)
        seen, legal = self._seen(observation), self._monitor.legal(observation, info)
        if new_episode:
            updater.reset(seen)
        updater.follow(Since.NOTHING if updater.steps else Since.ANYTHING, self._monitor.env)
        if not new_episode and seen is not UNKNOWN and self._step_count.is_at_start():
            updater.observe_first(seen)
        if legal is not None or self._has_changed():
            self._legal = legal
        self._is_advanced = False
        self._note()

    def advance(self, action: Any, observation: Any) -> None:
        updater, monitor, actions = self._updater, self._monitor, self.dynamics.adapter.traits.actions
        code, new_episode = actions.encode(action), self._step_count.require(1)
        extends_history = not (new_episode or self._has_changed())
        if extends_history and self._legal and code not in self._legal:
            raise ProblemError(
                f"{action!r} was not legal in {self.dynamics.name}. Give the action that was played, one of "
                f"{[actions.decode(code) for code in self._legal]}. The belief is as it was."
            )
        seen = self._seen(observation)
        if self._repeats_last_advance(action, seen):
            raise self._step_count.extra_advance()
        is_sure = self._confirms(action, seen, new_episode)
        updater.follow(Since.ONE_STEP if is_sure else Since.ANYTHING, monitor.env)
        if monitor.has_ended():
            updater.finish(action, seen, new_episode=new_episode)
        else:
            is_real = monitor.observation() is not UNKNOWN or (
                is_sure and monitor.goes_on() and self.dynamics.is_observation(seen)
            )
            updater.update(action, seen, real=is_real, new_episode=new_episode)
        self._note()
        self._legal, self._is_advanced = None, True
        with suppress(ProblemError):  # a last step may leave an empty mask
            self._legal = monitor.legal(seen, None)
        if extends_history:
            self._key, self._version = self._key_after(code, seen), updater.version

    def _note(self) -> None:
        self._step_count.note()
        self._monitor.note()

    def _confirms(self, action: Any, observation: Any, new_episode: bool) -> bool:
        updater = self._updater
        if new_episode or not self._step_count.is_noted():
            self._monitor.note(is_running=False)

        def is_given(shown: Any) -> bool:
            """True for a malformed observation too, for which the belief has a better error."""
            if isinstance(updater, ParticleFilter) and self.dynamics.is_observation(observation):
                return updater.is_same(observation, shown)
            return True

        return self._monitor.confirms(action, is_given, self._legal)

    def load_particles(self, adapter: HiddenAdapter) -> bool:
        """Give the search the belief's states and the history's key. Return whether its tree is valid."""
        is_valid = not self._has_changed()
        particles = self._updater.sample(self.dynamics, self._rng, goes_on=self._monitor.env is not None)
        self.dynamics.reseed(self._rng)
        adapter.set_particles(_allowing(adapter, particles, self._legal) if self._legal else particles)
        adapter.set_root_actions(self._legal or ())
        adapter.interface.root_key, adapter.interface.sample_number = self._key, 0
        is_valid = is_valid and (self._updater.version is not None or self._key != self._loaded_key)
        self._version, self._loaded_key = self._updater.version, self._key
        return is_valid

    def require_mask(self, adapter: Adapter) -> None:
        """If the real action mask is unknown, raise unless the belief's states agree on one."""
        is_unknown = (
            self._legal is None and isinstance(self._monitor, EnvMonitor) and adapter.interface.masked
        )
        if is_unknown and len(set(_masks(adapter, _COMPARED_MASKS))) > 1:
            raise Unobserved(
                f"{self.dynamics.name} gives its action mask only with each info, and the belief cannot tell "
                "the present one. Pass it in: planner.plan(observation=observation, info=info)."
            )

    def _repeats_last_advance(self, action: Any, observation: Any) -> bool:
        """Whether `advance` was called twice for one step, in an environment that counts no steps."""
        updater, monitor = self._updater, self._monitor
        if not (self._is_advanced and isinstance(monitor, EnvMonitor) and self._step_count.is_unchanged()):
            return False
        assert isinstance(updater, ParticleFilter)
        particles = updater.state.particles.states
        return updater.was_last(action, observation) and monitor.always_changes(particles, action)

    def _has_changed(self) -> bool:
        return self._updater.version is not self._version

    def _seen(self, observation: Any) -> Any:
        """The present observation, from the environment where it shows it."""
        monitor = self._monitor
        if monitor.contradicts(observation):
            raise ProblemError(
                f"{observation!r} is not what {self.dynamics.name} shows, which is "
                f"{monitor.observation()!r}. Pass what reset() or step() returned. The belief is as it was."
            )
        real = monitor.observation()
        return observation if real is UNKNOWN else real

    def _key_after(self, code: Any, observation: Any) -> int:
        adapter = self.dynamics.adapter
        encoded = np.clip(np.array(adapter.observations.encode(observation), np.float64), -(2.0**62), 2.0**62)
        action = -1 if adapter.interface.dimensions else code
        return int(_history_key(mix(self._key ^ action), encoded.tolist(), len(encoded)))


def _allowing(adapter: HiddenAdapter, particles: NDArray[Any], legal: list[int]) -> NDArray[Any]:
    """Keep the particles whose legal actions are the real ones, if any: the mask is evidence too."""
    adapter.set_particles(particles)
    wanted = frozenset(legal)
    if set(_masks(adapter, _COMPARED_MASKS)) == {wanted}:
        return particles
    masks = _masks(adapter, min(len(particles), _MOST_MASKS))
    places = [place for place, mask in enumerate(masks) if mask == wanted]
    return particles[places] if places else particles


def _masks(adapter: Adapter, count: int) -> list[frozenset[int]]:
    """The legal actions in each of the first `count` determinisations."""
    masks, adapter.interface.sample_number = [], 0
    with adapter.isolated():
        for _ in range(count):
            adapter.rewind()
            masks.append(frozenset(adapter.legal()))
    adapter.interface.sample_number = 0
    return masks


def sample_determinisations(adapter: HiddenAdapter) -> Determinisations:
    """States that a problem with `resample` may be in. The search's random streams do not move."""
    sample_number, particles = adapter.interface.sample_number, []
    with adapter.isolated():
        for _ in range(_SHOWN_SAMPLES):
            adapter.rewind()
            particles.append(adapter.current_particle())
    adapter.interface.sample_number = sample_number
    return Determinisations(adapter.states_of(np.concatenate(particles)))
