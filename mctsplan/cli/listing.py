"""`mctsplan list`."""

import inspect
import textwrap
from importlib.util import find_spec
from typing import Any

from mctsplan.cli.common import options
from mctsplan.cli.common.output import as_json, results_stream
from mctsplan.clock import STRATEGIES
from mctsplan.tables import as_table

# The name, an id to try, the extra, and the module that shows it is installed.
_FAMILIES = (
    ("classic control", "CartPole-v1", None, "gymnasium"),
    ("toy text", "FrozenLake-v1", None, "gymnasium"),
    ("MuJoCo", "InvertedPendulum-v5", "mujoco", "mujoco"),
    ("Atari", "ALE/Pong-v5", "atari", "ale_py"),
    ("MiniGrid", "MiniGrid-Empty-5x5-v0", "minigrid", "minigrid"),
    ("highway-env", "highway-fast-v0", "highway", "highway_env"),
    ("Box2D", "LunarLander-v3", "box2d", "Box2D"),
)


def list_all(json: options.Json = False) -> None:
    """Show the algorithms, the games, the time strategies and the environments."""
    with results_stream() as out:
        catalogue = _catalogue()
        print(as_json(catalogue) if json else _as_text(catalogue), file=out)


def _catalogue() -> dict[str, Any]:
    import gymnasium

    from mctsplan.algorithms.presets import PRESETS
    from mctsplan.algorithms.text import options_of
    from mctsplan_envs import GAMES

    return {
        "algorithms": [
            {"name": name, "summary": _summary(preset), "options": options_of(name)}
            for name, preset in PRESETS.items()
        ],
        "games": [{"name": name, "options": _defaults(game)} for name, game in GAMES.items()],
        "strategies": [{"name": name, "options": defaults} for name, defaults in STRATEGIES.items()],
        "environments": sorted(name for name in gymnasium.registry if name.startswith("mctsplan/")),
        "families": [
            {"name": name, "example": example, "extra": extra, "installed": find_spec(module) is not None}
            for name, example, extra, module in _FAMILIES
        ],
    }


def _summary(preset: Any) -> str:
    return (inspect.getdoc(preset) or "").partition("\n")[0]


def _as_text(catalogue: dict[str, Any]) -> str:
    algorithms = []
    for algorithm in catalogue["algorithms"]:
        defaults = _as_words(algorithm["options"])
        algorithms.append((algorithm["name"], algorithm["summary"]))
        algorithms += [("", f"  {line}") for line in textwrap.wrap(defaults, 64, break_on_hyphens=False)]
    algorithms.append(("FILE.py:NAME", "Your own algorithm, from a file or as MODULE:NAME."))
    algorithms.append(("human", "You, at the keyboard. Only in play and match."))
    games, strategies = (
        [(entry["name"], _as_words(entry["options"])) for entry in catalogue[kind]]
        for kind in ("games", "strategies")
    )
    families = [
        (family["name"], family["example"], _availability(family)) for family in catalogue["families"]
    ]
    sections = {
        "Algorithms and their defaults, for --algorithm NAME:OPTION=VALUE,...": as_table(algorithms),
        "Games and their defaults, for analyse, match and check, with --env-arg K=V": as_table(games),
        "Time strategies and their defaults, for match --clock S --strategy TEXT": as_table(strategies),
        "Bundled environments, for play and check": "\n".join(catalogue["environments"]),
        "Other environments, with an example of each family": as_table(families),
    }
    return "\n\n".join(f"{title}\n{textwrap.indent(body, '  ')}" for title, body in sections.items())


def _defaults(game: type) -> dict[str, Any]:
    return {name: keyword.default for name, keyword in inspect.signature(game).parameters.items()}


def _as_words(defaults: dict[str, Any]) -> str:
    return " ".join(f"{name}={str(value).lower()}" for name, value in defaults.items())


def _availability(family: dict[str, Any]) -> str:
    if family["installed"]:
        return f"installed (extra: {family['extra']})" if family["extra"] else "installed"
    return f"needs: pip install 'mctsplan[{family['extra']}]'"
