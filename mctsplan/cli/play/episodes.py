"""The episodes of `play`."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

from mctsplan.cli.common.progress import progress_bar
from mctsplan.cli.play.display import Display
from mctsplan.experiments.episodes import Episode, play_episode, seed_global_generators
from mctsplan.model.definition import is_hidden
from mctsplan.model.environment import ModelEnv
from mctsplan.planner import Planner
from mctsplan.workers import blocks_of, run_tasks


@dataclass(frozen=True)
class Series:
    """Episodes of one environment, of which number i is reset with `seed + i`."""

    env_id: str
    keywords: dict[str, Any]
    seed: int
    max_steps: int | None
    settings: dict[str, Any]
    """The planner's arguments."""
    display: Display
    on_step: Callable[[Episode], None] | None = None

    def collect(
        self, finished: list[Episode], count: int, workers: int, scheduler: Any, with_bar: bool
    ) -> None:
        """Play `count` episodes, and append each to `finished` as it ends, so that Ctrl-C loses none."""
        with progress_bar("episodes", count, with_bar) as show:

            def show_step(episode: Episode) -> None:
                show(len(finished), f"step {episode.length:,}, return {episode.total:.5g}")

            is_local = scheduler is None and min(workers, count) == 1
            series = replace(self, on_step=show_step) if is_local else self
            episodes = run_tasks(series.play, blocks_of(count), workers, series.warm_up, scheduler)
            with closing(episodes):
                for episode in episodes:
                    finished.append(episode)
                    show_step(episode)

    def warm_up(self) -> None:
        with closing(self._make(self.seed)) as env:
            env.reset(seed=self.seed)
            Planner(env, seed=self.seed, **self.settings)

    def play(self, block: range) -> Iterator[Episode]:
        planner = None
        with closing(self._make(self.seed + block.start)) as env:
            for seed in range(self.seed + block.start, self.seed + block.stop):
                start = env.reset(seed=seed)
                self.display.show(env)
                planner = planner or Planner(env, seed=seed, **self.settings)
                planner.reset()
                yield self._play_episode(Episode(seed), env, planner, start)

    def _make(self, seed: int) -> Any:
        seed_global_generators(seed)
        return self.display.make(self.env_id, self.keywords)

    def _play_episode(self, episode: Episode, env: Any, planner: Planner, start: Any) -> Episode:
        for _ in play_episode(episode, env, planner, start, self.settings["discount"], self.max_steps):
            self.display.show(env)
            if self.on_step:
                self.on_step(episode)
        episode.recoveries = _recoveries(env, planner)
        return episode


def _recoveries(env: Any, planner: Planner) -> int:
    """How often the belief ran out of particles. A model with `resample` keeps none, so it is not asked."""
    core = env.unwrapped
    if isinstance(core, ModelEnv) and is_hidden(core.model) and not hasattr(core.model, "resample"):
        return getattr(planner.belief, "recoveries", 0)
    return 0
