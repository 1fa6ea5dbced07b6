"""The files that `mctsplan solve` is asked to write."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import mctsplan
from mctsplan.errors import SettingError
from mctsplan.notices import notify
from mctsplan.saving import require_writable, save
from mctsplan_envs import TSP, Routing
from mctsplan_envs.common.remarks import titled
from mctsplan_envs.files import writers

_ANY_KIND = (".csv", ".json", *writers.PICTURES)
"""The file endings that suit every kind of problem."""
_ONE_KIND: dict[str, tuple[type, str]] = {
    ".sol": (Routing, "vehicles' routes"),
    ".tour": (TSP, "a single tour"),
}
"""The endings that suit one kind only, with its model and what the file holds."""


@dataclass(frozen=True)
class Outputs:
    """The output files. Their paths are checked at once, so that no search is wasted on a mistyped one."""

    source: Path
    solutions: list[Path]
    convergence: Path | None
    decimal: str | None

    def __post_init__(self) -> None:
        for path in self.solutions:
            _require_suffix("--output", path, (*_ANY_KIND, *_ONE_KIND))
        if self.convergence is not None:
            _require_suffix("--convergence", self.convergence, writers.PICTURES)
        require_writable(self.paths, self.source)

    @property
    def paths(self) -> list[Path]:
        return [*self.solutions, *filter(None, [self.convergence])]

    @property
    def pictures(self) -> int:
        return sum(path.suffix.lower() in writers.PICTURES for path in self.paths)

    def require_fit(self, model: Any) -> None:
        own = [suffix for suffix, (kind, _) in _ONE_KIND.items() if isinstance(model, kind)]
        for path in self.solutions:
            if (suffix := path.suffix.lower()) in _ONE_KIND and suffix not in own:
                raise SettingError(
                    f"--output {path}: a {suffix} file holds {_ONE_KIND[suffix][1]}, which does not fit "
                    f"{self.source} ({model.summary}). End it with one of: {', '.join([*own, *_ANY_KIND])}."
                )

    def prepare(self) -> None:
        """Import matplotlib, with a backend that needs no display."""
        if self.pictures:
            import_module("matplotlib").use("agg")
            import_module("matplotlib.pyplot")

    def write(self, model: Any, result: "mctsplan.SolveResult", record: dict[str, Any]) -> None:
        contents = {path: self._content(path, result.solution, record) for path in self.solutions}
        if self.convergence is not None:
            contents[self.convergence] = _picture(partial(_plot_convergence, result), self.convergence)
        save(contents)

    def _content(self, path: Path, answer: Any, record: dict[str, Any]) -> bytes:
        match path.suffix.lower():
            case ".json":
                return writers.json_bytes(record)
            case ".csv":
                return writers.csv_bytes(answer, self.decimal)
            case ".sol":
                return writers.sol_bytes(answer)
            case ".tour":
                return writers.tour_bytes(answer, path.name)
        return _picture(answer.plot, path)


def _require_suffix(flag: str, path: Path, suffixes: tuple[str, ...]) -> None:
    if path.suffix.lower() not in suffixes:
        raise SettingError(
            f"{flag} {path}: its ending names no format that can be written. End it with one of: "
            f"{', '.join(suffixes)}."
        )


def _plot_convergence(result: "mctsplan.SolveResult") -> Any:
    ax = mctsplan.plot_convergence(result)
    ax.set_title(titled(result.solution, ax.get_title()).strip(), parse_math=False)
    return ax


def _picture(plot: Callable[[], Any], path: Path) -> bytes:
    """Matplotlib warns of each letter that its font lacks; one notice is enough."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        picture = writers.picture_bytes(plot, path.suffix.lower())
    if any("missing from" in str(warning.message) for warning in caught):
        notify(
            "some names have letters that the font lacks. Set font.family in matplotlibrc to one with them."
        )
    return picture
