"""`compare`: playing what a comparison still lacks, and writing each episode down as it ends."""

import os
from collections.abc import Callable, Generator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from mctsplan.experiments.episodes import generators_kept
from mctsplan.experiments.fingerprints.files import watching_files
from mctsplan.experiments.fingerprints.libraries import libraries_in_use
from mctsplan.experiments.results.comparison import Comparison
from mctsplan.experiments.results.file import Contents, opened
from mctsplan.experiments.results.records import Cell, Record, blank_record, cell_of_record, cells_of
from mctsplan.experiments.running.provenance import Provenance
from mctsplan.experiments.running.trials import FILE_USE, Task, Trials
from mctsplan.experiments.study import Study, configure
from mctsplan.notices import notify
from mctsplan.validation import given_functions
from mctsplan.workers import share
from mctsplan.workers.cluster import connected

Progress = Callable[[int, int], object]

TASKS_A_WORKER, TASKS_ON_DASK = 16, 512
"""For each cell: enough that workers end together, and few enough that short episodes travel in groups."""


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
    with generators_kept():
        run = Run(configure(given | {"output": output, "workers": workers, "scheduler": scheduler}))
        run.play(progress or (lambda ended, total: None))
    return Comparison(run.contents)


class Run:
    def __init__(self, study: Study) -> None:
        self._study, self._cells = study, cells_of(study.settings)
        self.output = study.output
        self.total = sum(map(len, self._cells.values()))
        self.contents = Contents(study.settings, [])
        """It grows as episodes end, so that Ctrl-C loses none."""

    def play(self, progress: Progress) -> None:
        study = self._study
        with ExitStack() as stack:
            scheduler = (
                None if study.scheduler is None else stack.enter_context(connected(study.scheduler)).client
            )
            trials = stack.enter_context(closing(Trials(study)))
            if study.output:
                store = self._open(study.output, trials, stack)
            else:
                trials.check()
                self.contents, store = Contents(study.settings, [libraries_in_use()]), None
            episodes = self.contents.episodes
            if episodes:
                notify(f"{study.output} holds {len(episodes):,} of the {self.total:,} episodes already.")
            progress(len(episodes), self.total)
            for record in stack.enter_context(closing(self._records(trials, scheduler))):
                if store:
                    store(record)
                episodes.append(record)
                progress(len(episodes), self.total)

    def _open(self, path: Path, trials: Trials, stack: ExitStack) -> Callable[[Record], None]:
        """Check the trials, begin or resume the file, and return what adds an episode to it."""
        provenance = Provenance(self._study, path)
        stack.enter_context(provenance.taken())
        with watching_files(provenance.use):
            trials.check()
        file = stack.enter_context(opened(path))
        files = provenance.new_files(provenance.use)
        fresh = Contents(self._study.settings, [libraries_in_use()], provenance.code, files)
        self.contents = file.resume(fresh, provenance.require_same)
        provenance.warn_if_unreadable()

        def store(record: Record) -> None:
            if (use := record.pop(FILE_USE, None)) and (news := provenance.new_files(use)):
                file.add({"files": news})
            file.add(record)

        return store

    def _records(self, trials: Trials, scheduler: Any) -> Generator[Record, None, None]:
        ended = {(cell_of_record(record), record["seed"]) for record in self.contents.episodes}

        def blame(task: Task, reason: str) -> list[Record]:
            """The episode under way killed its worker. The rest of its task waits for the next round."""
            cell, seeds = task
            unfinished = [seed for seed in seeds if (cell, seed) not in ended]
            return [blank_record(cell, seed) | {"error": reason} for seed in unfinished[:1]]

        parts = TASKS_A_WORKER * self._study.workers if scheduler is None else TASKS_ON_DASK
        while tasks := tasks_of(self._cells, ended, parts):
            with closing(
                share(trials, tasks, self._study.workers, lambda: None, scheduler, blame)
            ) as records:
                for record in records:
                    ended.add((cell_of_record(record), record["seed"]))
                    yield record


def tasks_of(cells: dict[Cell, range], ended: set[tuple[Cell, int]], parts: int) -> list[Task]:
    tasks = []
    for cell, every in cells.items():
        seeds = [seed for seed in every if (cell, seed) not in ended]
        size = max(-(-len(seeds) // parts), 1)
        tasks += [(cell, seeds[start : start + size]) for start in range(0, len(seeds), size)]
    return tasks
