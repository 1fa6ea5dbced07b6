"""Plays one episode, and keeps finished episodes in a file."""

import hashlib
import json
import logging
import time
from functools import cache
from pathlib import Path
from typing import NamedTuple

import mctsplan

from . import held_out, tuning
from .baselines import BASELINES, RANDOM
from .problem import track

HALVES = {"tuning": tuning.PROBLEMS, "held-out": held_out.PROBLEMS}
PROBLEMS = tuning.PROBLEMS | held_out.PROBLEMS


class Job(NamedTuple):
    """What identifies an episode. Exactly one of `steps` and `seconds` is given, except for random play."""

    problem: str
    contender: str
    steps: int | None
    seconds: float | None
    seed: int


class Episode(NamedTuple):
    """How an episode went. `regret` is None where the optimum is unknown."""

    total: float
    regret: float | None
    decisions: int
    cpu_seconds: float
    """Of the decisions alone."""


class PlannerPlayer:
    """One of mctsplan's algorithms, which is given the environment and nothing that the suite knows."""

    def __init__(self, problem, env, job):
        belief = None if problem.belief is None else mctsplan.Belief(env)
        budget = mctsplan.Budget(steps=job.steps, seconds=job.seconds)
        algorithm = job.contender.partition("#")[0]
        self.planner = mctsplan.Planner(env, algorithm, budget=budget, belief=belief, seed=job.seed)

    def decide(self, env, observation, info):
        return self.planner.plan(observation=observation, info=info).action

    def advance(self, action, observation):
        self.planner.advance(action, observation)


class BaselinePlayer:
    """A baseline. Given seconds, it takes as many steps as fitted into them at its last decision."""

    def __init__(self, problem, env, job):
        name, _, lookahead = job.contender.partition("@")
        self.baseline = BASELINES[name](problem, job.seed, int(lookahead) if lookahead else None)
        self.steps, self.seconds = job.steps, job.seconds
        if self.seconds:
            self.steps = 200
            self._timed(BASELINES[name](problem, job.seed, self.baseline.lookahead), env)

    def decide(self, env, observation, info):
        return self._timed(self.baseline, env) if self.seconds else self.baseline.decide(env, self.steps)

    def advance(self, action, observation):
        """Do nothing: a baseline reads the state or the belief from the environment."""

    def _timed(self, baseline, env):
        start = time.perf_counter()
        action = baseline.decide(env, self.steps)
        used = self.steps - baseline.simulator.steps_left
        # With fewer than three plans CEM takes no step, and could never measure its rate again.
        self.steps = max(int(used * self.seconds / (time.perf_counter() - start)), 3 * baseline.lookahead)
        return action


def is_baseline(contender):
    return contender.partition("@")[0] in BASELINES


@cache
def version():
    """Return a digest of mctsplan's source, which tells its stored episodes from those of other versions."""
    sources = sorted(Path(mctsplan.__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:6]


def jobs_for(problem, contender, steps, seconds, episodes):
    """List a contender's episodes. Random play is cheap and scales the others, so it gets ten times more."""
    if contender == RANDOM:
        steps, seconds, episodes = None, None, 10 * episodes
    elif not is_baseline(contender) and "#" not in contender:
        contender = f"{contender}#{version()}"
    return [Job(problem, contender, steps, seconds, seed) for seed in range(episodes)]


def can_play(job):
    """Tell a contender of this checkout from an earlier version, whose episodes can only be read."""
    return is_baseline(job.contender) or job.contender.endswith(f"#{version()}")


@cache
def reference(name):
    problem = PROBLEMS[name]
    return problem.reference and problem.reference(problem.make())


def play(job):
    """Play an episode to its end."""
    problem, regret_of = PROBLEMS[job.problem], reference(job.problem)
    bare = problem.make()
    env = track(problem, bare)
    observation, info = env.reset(seed=job.seed)
    if is_baseline(job.contender):
        player = BaselinePlayer(problem, env, job)
    else:
        player = PlannerPlayer(problem, bare, job)
    total, regret, decisions, spent, done = 0.0, 0.0, 0, 0.0, False
    while not done:
        start = time.process_time()
        action = player.decide(env, observation, info)
        spent += time.process_time() - start
        regret += regret_of(env, action) if regret_of else 0.0
        observation, reward, terminated, truncated, info = env.step(action)
        total, decisions, done = total + float(reward), decisions + 1, terminated or truncated
        start = time.process_time()
        player.advance(action, observation)
        spent += time.process_time() - start
    return Episode(total, regret if regret_of else None, decisions, spent)


def attempt(job):
    """Return the episode, or the text of the error that ended it: one failure should not lose the table."""
    logging.disable(logging.WARNING)
    try:
        return play(job)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    finally:
        logging.disable(logging.NOTSET)


class Results(dict):
    """Finished episodes by their jobs. Given a path, it keeps them there as JSON lines."""

    def __init__(self, path=None):
        self.path = path
        for line in path.read_text().splitlines() if path and path.exists() else ():
            record = json.loads(line)
            self[Job(**record["job"])] = Episode(**record["episode"])

    def add(self, job, episode):
        self[job] = episode
        if self.path:
            with self.path.open("a") as file:
                print(json.dumps({"job": job._asdict(), "episode": episode._asdict()}), file=file)
