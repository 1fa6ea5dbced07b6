"""The episodes of `play`."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from mctsplan.cli.common.problems import make_playable
from mctsplan.experiments.episodes import Episode, play_out, seed_global_generators
from mctsplan.model.definition import is_hidden
from mctsplan.model.environment import ModelEnv
from mctsplan.planner import Planner


class Audience:
    """Whoever watches the episodes. This one does not look."""

    def make(self, env_id: str, keywords: dict[str, Any]) -> Any:
        return make_playable(env_id, keywords)

    def see(self, env: Any) -> None:
        """Called after each reset and step."""


@dataclass(frozen=True)
class Series:
    """Episodes of one environment, of which number i is reset with `seed + i`."""

    env_id: str
    keywords: dict[str, Any]
    seed: int
    max_steps: int | None
    settings: dict[str, Any]
    """The planner's arguments."""
    audience: Audience
    on_step: Callable[[Episode], None] | None = None

    def warm_up(self) -> None:
        with closing(self._make(self.seed)) as env:
            env.reset(seed=self.seed)
            Planner(env, seed=self.seed, **self.settings)

    def play(self, block: range) -> Iterator[Episode]:
        planner = None
        with closing(self._make(self.seed + block.start)) as env:
            for seed in range(self.seed + block.start, self.seed + block.stop):
                start = env.reset(seed=seed)
                self.audience.see(env)
                planner = planner or Planner(env, seed=seed, **self.settings)
                planner.reset()
                yield self._play_out(Episode(seed), env, planner, start)

    def _make(self, seed: int) -> Any:
        seed_global_generators(seed)
        return self.audience.make(self.env_id, self.keywords)

    def _play_out(self, episode: Episode, env: Any, planner: Planner, start: Any) -> Episode:
        for _ in play_out(episode, env, planner, start, self.settings["discount"], self.max_steps):
            self.audience.see(env)
            if self.on_step:
                self.on_step(episode)
        episode.recoveries = _recoveries(env, planner)
        return episode


def _recoveries(env: Any, planner: Planner) -> int:
    """A model that redraws what is hidden keeps no particles, and asking for its belief would deal many."""
    core = env.unwrapped
    if isinstance(core, ModelEnv) and is_hidden(core.model) and not hasattr(core.model, "resample"):
        return getattr(planner.belief, "recoveries", 0)
    return 0
