"""`compare`: playing the episodes that a comparison still lacks, and storing each as it ends."""

import os
from collections.abc import Callable, Generator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from mctsplan.experiments.episodes import preserving_generators
from mctsplan.experiments.fingerprints.files import watching_files
from mctsplan.experiments.fingerprints.libraries import libraries_in_use
from mctsplan.experiments.results.comparison import Comparison
from mctsplan.experiments.results.file import Contents, opened
from mctsplan.experiments.results.records import (
    Condition,
    Record,
    blank_record,
    condition_of_record,
    conditions_of,
)
from mctsplan.experiments.running.provenance import Provenance
from mctsplan.experiments.running.runner import FILE_USE, EpisodeRunner, Task
from mctsplan.experiments.study import Study, configure
from mctsplan.notices import notify
from mctsplan.validation import given_functions
from mctsplan.workers import run_tasks
from mctsplan.workers.cluster import connected

Progress = Callable[[int, int], object]

TASKS_PER_WORKER, TASKS_ON_DASK = 16, 512
"""For each condition: enough that workers finish together, and few enough to batch short episodes."""


def compare(
    envs: Any,
    contenders: Any = None,
    *,
    budgets: Any = None,
    episodes: int | None = None,
    seed: int | None = None,
    max_steps: int | None = None,
    discount: float | None = None,
    output: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    scheduler: Any = None,
    progress: Progress | None = None,
) -> Comparison:
    """Play every contender in every environment under every budget, on the same seeds.

    Args:
        envs: Ids, functions that make an environment, or dicts such as `{"id": ..., "args": {...}}`.
            Or the path of a TOML file that holds these arguments; those given here replace its values.
        contenders: Algorithms, policies (functions of the observation, objects with `predict`, .zip files
            of Stable-Baselines3), or dicts of a planner's arguments. By default, `random` and `auto`.
            Like `envs`, it is a list, or a dict from labels.
        budgets: For each decision of the contenders that search. By default, the planner's.
        episodes: How many each plays, 10 by default. Episode i is reset with `seed + i`.
        seed: 0 by default.
        max_steps: Stop each episode after so many steps.
        discount: For the searches and the discounted returns.
        output: A JSON Lines file that gets each episode as it ends. If it exists, the run resumes,
            unless the settings or the code behind them have changed.
        workers: Processes that share the episodes.
        scheduler: In their place, the address of a Dask scheduler, or a `distributed.Client`.
        progress: `f(ended, total)`, called with counts of episodes.
    """
    given_functions(progress=progress)
    given = {"envs": envs, "contenders": contenders, "budgets": budgets, "episodes": episodes, "seed": seed}
    given |= {"max_steps": max_steps, "discount": discount}
    with preserving_generators():
        run = Run(configure(given | {"output": output, "workers": workers, "scheduler": scheduler}))
        run.play(progress or (lambda *_: None))
    return Comparison(run.contents)


class Run:
    """One run of a comparison. `contents` grows as episodes end, so that Ctrl-C loses none."""

    def __init__(self, study: Study) -> None:
        self._study, self._conditions = study, conditions_of(study.settings)
        self.output = study.output
        self.total = sum(map(len, self._conditions.values()))
        self.contents = Contents(study.settings, [])

    def play(self, progress: Progress) -> None:
        study = self._study
        with ExitStack() as stack:
            scheduler = (
                None if study.scheduler is None else stack.enter_context(connected(study.scheduler)).client
            )
            runner = stack.enter_context(closing(EpisodeRunner(study)))
            if study.output:
                store = self._open(study.output, runner, stack)
            else:
                runner.check()
                self.contents, store = Contents(study.settings, [libraries_in_use()]), None
            episodes = self.contents.episodes
            if episodes:
                notify(f"{study.output} holds {len(episodes):,} of the {self.total:,} episodes already.")
            progress(len(episodes), self.total)
            for record in stack.enter_context(closing(self._records(runner, scheduler))):
                if store:
                    store(record)
                episodes.append(record)
                progress(len(episodes), self.total)

    def _open(self, path: Path, runner: EpisodeRunner, stack: ExitStack) -> Callable[[Record], None]:
        """Check the set-up, start or resume the file, and return a function that appends an episode."""
        provenance = Provenance(self._study, path)
        stack.enter_context(provenance.fingerprinted())
        with watching_files(provenance.use):
            runner.check()
        file = stack.enter_context(opened(path))
        files = provenance.new_files(provenance.use)
        fresh = Contents(self._study.settings, [libraries_in_use()], provenance.code, files)
        self.contents = file.resume(fresh, provenance.require_same)
        provenance.warn_if_unreadable()

        def store(record: Record) -> None:
            if (use := record.pop(FILE_USE, None)) and (new_files := provenance.new_files(use)):
                file.add({"files": new_files})
            file.add(record)

        return store

    def _records(self, runner: EpisodeRunner, scheduler: Any) -> Generator[Record, None, None]:
        finished = {(condition_of_record(record), record["seed"]) for record in self.contents.episodes}

        def record_crash(task: Task, reason: str) -> list[Record]:
            """Record the current episode as failed. The rest of its task is run again later."""
            condition, seeds = task
            unfinished = [seed for seed in seeds if (condition, seed) not in finished]
            return [blank_record(condition, seed) | {"error": reason} for seed in unfinished[:1]]

        parts = TASKS_PER_WORKER * self._study.workers if scheduler is None else TASKS_ON_DASK
        while tasks := tasks_of(self._conditions, finished, parts):
            with closing(
                run_tasks(runner, tasks, self._study.workers, lambda: None, scheduler, record_crash)
            ) as records:
                for record in records:
                    finished.add((condition_of_record(record), record["seed"]))
                    yield record


def tasks_of(
    conditions: dict[Condition, range], finished: set[tuple[Condition, int]], parts: int
) -> list[Task]:
    tasks = []
    for condition, every in conditions.items():
        seeds = [seed for seed in every if (condition, seed) not in finished]
        size = max(-(-len(seeds) // parts), 1)
        tasks += [(condition, seeds[start : start + size]) for start in range(0, len(seeds), size)]
    return tasks
