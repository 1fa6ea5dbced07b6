"""Playing episodes so that each depends only on its environment, contender, budget and seed."""

import math
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from time import perf_counter
from typing import Any

from gymnasium import wrappers
from gymnasium.utils.env_checker import data_equivalence

from mctsplan.adapters.gymnasium.wrappers import layers_of
from mctsplan.adapters.kinds import problem_of
from mctsplan.budget import Budget
from mctsplan.errors import MctsplanError, ProblemError
from mctsplan.experiments.episodes import Episode, play_episode, seed_global_generators
from mctsplan.experiments.fingerprints.files import FileUse, watching_files
from mctsplan.experiments.results.records import Condition, Record, blank_record
from mctsplan.experiments.running.planners import SeriesPlanner
from mctsplan.experiments.running.variables import apply_variables, variables_of
from mctsplan.experiments.study import Study
from mctsplan.experiments.study.entries import Contender, Environment
from mctsplan.experiments.study.policies import play_policy
from mctsplan.model.definition import is_compiled
from mctsplan.model.probe import MeasuredTraits
from mctsplan.notices import notify

Task = tuple[Condition, list[int]]
"""A condition, and the seeds of some of its episodes."""

FILE_USE = "file use"
"""The key under which a record lists the files that its episode opened. It is removed before storing."""

_SETUP_SEED = 0
"""Seeds whatever episodes share, so that it is the same in every process and every run."""
_REUSABLE_WRAPPERS = (wrappers.TimeLimit, wrappers.OrderEnforcing, wrappers.PassiveEnvChecker)
_REUSABLE_FAMILIES = tuple(f"gymnasium.envs.{name}." for name in ("classic_control", "toy_text", "mujoco"))


class EpisodeRunner:
    """Plays the episodes of a task. It is pickled for workers, each of which sets up its own players."""

    def __init__(self, study: Study) -> None:
        self._envs, self._contenders = study.envs, study.contenders
        self._discount, self._watches_files = study.settings["discount"], study.output is not None
        self._players: dict[tuple[str, str], _Player] = {}
        self._latest: _Player | None = None
        is_shared = study.workers > 1 or study.scheduler is not None
        self._variables = variables_of(study.inputs) if is_shared else []

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_players": {}, "_latest": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        apply_variables(self._variables)

    def check(self) -> None:
        """Set up every contender in every environment, to compile it and to report mistakes early."""
        for label, env in self._envs.items():
            _check_seeding(label, env)
            for name in (name for name, by_env in self._contenders.items() if label in by_env):
                try:
                    self._player(label, name)
                except MctsplanError as error:
                    raise type(error)(f"{name} cannot play {label}. {error}") from error.__cause__

    def __call__(self, task: Task) -> Iterator[Record]:
        condition, seeds = task
        budget = Budget(**condition.budget) if condition.budget else None  # type: ignore[arg-type]
        for seed in seeds:
            record, use = blank_record(condition, seed), FileUse()
            try:
                with watching_files(use) if self._watches_files else nullcontext():
                    record |= self._player(condition.env, condition.contender).play(seed, budget)
            except (Exception, SystemExit) as error:
                if isinstance(error, ModuleNotFoundError) or isinstance(error.__cause__, ModuleNotFoundError):
                    raise  # a missing package is no result of the episode, so it must not be stored as one
                record |= {"error": f"{type(error).__name__}: {error}", "traceback": traceback.format_exc()}
                if broken := self._players.pop((condition.env, condition.contender), None):
                    broken.close()
            yield record | {FILE_USE: use} if use.read or use.written else record

    def close(self) -> None:
        for player in self._players.values():
            player.close()

    def _player(self, env: str, contender: str) -> "_Player":
        if (env, contender) not in self._players:
            self._players[env, contender] = _Player(
                self._envs[env], self._contenders[contender][env], self._discount
            )
        player = self._players[env, contender]
        if self._latest and self._latest is not player:
            self._latest.free_tree()
        self._latest = player
        return player


class _Player:
    """One contender in one environment. It reuses the environment and the planner where that is safe."""

    def __init__(self, environment: Environment, contender: Contender, discount: float | None) -> None:
        self._environment, self._contender, self._discount = environment, contender, discount
        self._env: Any = None
        self._planner: SeriesPlanner | None = None
        self._traits: MeasuredTraits | None = None
        self._set_up()

    def play(self, seed: int, budget: Budget | None) -> Record:
        started, episode = perf_counter(), Episode(seed)
        if self._planner and not self._planner.can_restart:  # it has changed how it simulates the problem
            self._set_up()
        env = make_seeded(self._environment) if self._env is None else self._env
        try:
            # Where the planner is shared, nothing runs that could draw from a global generator.
            start = env.reset(seed=seed) if self._planner else _reset(env, seed, env is not self._env)
            arguments = start, self._discount, self._environment.max_steps
            if self._contender.policy:
                play_policy(episode, env, self._contender.policy, *arguments)
            else:
                for _ in play_episode(episode, env, self._planner_for(env, seed, budget), *arguments):
                    pass
        finally:
            if env is not self._env:
                env.close()
        if not math.isfinite(episode.total + episode.discounted):
            raise ProblemError(f"The return is {episode.total}. Make every reward a finite number.")
        return {
            "return": episode.total,
            "discounted_return": episode.discounted,
            "length": episode.length,
            "simulations": int(episode.simulations),
            "steps": int(episode.steps),
            "search_seconds": episode.seconds,
            "seconds": perf_counter() - started,
            "algorithm": episode.algorithm or None,
            "simulator": episode.simulator or None,
            "saw_hidden_state": episode.saw_hidden_state,
        }

    def free_tree(self) -> None:
        if self._planner:
            self._planner.reset()

    def close(self) -> None:
        if self._env is not None:
            self._env.close()
        self._env = self._planner = None

    def _set_up(self) -> None:
        self.close()
        with ExitStack() as stack:
            env = stack.enter_context(closing(make_seeded(self._environment)))
            for check in self._contender.checks:
                check(env.observation_space, env.action_space)
            self._traits, planner = None, None
            with _ignoring_user_errors():
                if not self._contender.policy:
                    _reset(env, _SETUP_SEED, is_new=True)
                    planner = self._new_planner(env, _SETUP_SEED, None)
                    self._traits = planner.traits_to_share()
                if _is_reusable(env):
                    self._env, self._planner = env, planner if planner and planner.can_restart else None
                    stack.pop_all()

    def _planner_for(self, env: Any, seed: int, budget: Budget | None) -> SeriesPlanner:
        if self._planner:
            self._planner.restart(seed, budget)
        return self._planner or self._new_planner(env, seed, budget)

    def _new_planner(self, env: Any, seed: int, budget: Budget | None) -> SeriesPlanner:
        arguments: Record = {"discount": self._discount} | self._contender.arguments
        if "belief" in arguments:
            arguments["belief"] = arguments["belief"](env)
        return SeriesPlanner(env, self._traits, seed=seed, budget=budget, **arguments)


@contextmanager
def _ignoring_user_errors() -> Iterator[None]:
    """The user's code may fail only with the set-up's seed. If an episode fails too, it records that."""
    try:
        yield
    except MctsplanError:
        raise
    except (Exception, SystemExit):
        return


def _is_reusable(env: Any) -> bool:
    """Whether a seeded reset is known to erase earlier episodes. A normalising wrapper's would not."""
    *outer, core = layers_of(env)
    if not all(type(layer) in _REUSABLE_WRAPPERS for layer in outer):
        return False
    # This test comes first: the other reads each layer's `__dict__`, which makes CPython's steps 10% slower.
    if type(core).__module__.startswith(_REUSABLE_FAMILIES):
        return True
    return problem_of(env).plays_its_model() and is_compiled(core.model) and core._opponent is None


def make_seeded(environment: Environment) -> Any:
    seed_global_generators(_SETUP_SEED)
    return environment.make()


def _reset(env: Any, seed: int, is_new: bool) -> Any:
    seed_global_generators(seed)
    if is_new:  # a wrapper may sample actions, which must not repeat the environment's own stream
        env.action_space.seed(seed + 2**32)
    return env.reset(seed=seed)


def _check_seeding(label: str, environment: Environment) -> None:
    starts = []
    for _ in range(2):
        with closing(make_seeded(environment)) as env, suppress(Exception, SystemExit):
            starts.append(_reset(env, _SETUP_SEED, is_new=True)[0])
    with suppress(Exception):  # observations that cannot be compared
        if len(starts) == 2 and not data_equivalence(*starts):
            notify(
                f"{label} starts differently when it is reset with the same seed, so contenders do not meet "
                "the same episodes. Draw its random numbers from self.np_random."
            )
