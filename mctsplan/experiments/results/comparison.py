"""The result of a comparison, and the reports made from it."""

import copy
import io
import os
from collections import Counter
from pathlib import Path
from typing import Any

from mctsplan.experiments.results import tables
from mctsplan.experiments.results.file import Contents, load
from mctsplan.experiments.results.records import (
    MEASURES,
    Record,
    budget_text,
    condition_of_record,
    conditions_of,
)
from mctsplan.experiments.results.summaries import summarise
from mctsplan.saving import save
from mctsplan.validation import require_choice

_TABLES = {".md": "markdown", ".tex": "latex", ".csv": "csv", ".txt": "text"}
_PICTURES = (".png", ".pdf", ".svg")
REPORTS = (*_TABLES, *_PICTURES)
_MOST_ERRORS = 5


class Comparison:
    """What `compare` returns, and `Comparison.load` reads from its file. It prints as a table.

    In the methods, `baseline` labels the contender from which differences are taken, by default the first.
    `measure` is the key of the episodes that is reported: `"return"` or `"discounted_return"`.

    Attributes:
        episodes: A dict for each episode, as in the file, in the order of the table and then of the seeds.
        settings: What was compared, and how.
        libraries: Their versions, as a list of one. A file of release 0.1.0 may have several.
    """

    def __init__(self, contents: Contents) -> None:
        places = {condition: place for place, condition in enumerate(conditions_of(contents.settings))}
        self.settings, self.libraries = contents.settings, contents.libraries
        self.episodes = sorted(
            contents.episodes, key=lambda one: (places[condition_of_record(one)], one["seed"])
        )
        self._summaries: dict[tuple[str, str], list[Record]] = {}

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Comparison":
        """Read a file of results, finished or not. Nothing is run, and no model is loaded."""
        return cls(load(Path(path)))

    def summary(self, *, baseline: str | None = None, measure: str = "return") -> list[dict[str, Any]]:
        """A dict for each environment, contender and budget: estimates, paired differences and costs."""
        labels = self.settings["contenders"]
        baseline = next(iter(labels)) if baseline is None else baseline
        require_choice("baseline", baseline, labels)
        require_choice("measure", measure, MEASURES)
        if (baseline, measure) not in self._summaries:
            self._summaries[baseline, measure] = summarise(self.settings, self.episodes, baseline, measure)
        return copy.deepcopy(self._summaries[baseline, measure])

    def table(self, format: str = "text", *, baseline: str | None = None, measure: str = "return") -> str:
        """The summary as `"text"`, `"markdown"`, `"latex"` or `"csv"`."""
        require_choice("format", format, tables.FORMATS)
        rows = self.summary(baseline=baseline, measure=measure)
        return tables.FORMATS[format](rows, [*_legend(rows), *self._failures()])

    def plot(self, ax: Any = None, *, statistic: str = "mean", measure: str = "return") -> list[Any]:
        """Plot the `"mean"` or the `"iqm"` against the budget, and return the axes: one an environment."""
        from mctsplan.plots.returns import plot_returns

        require_choice("statistic", statistic, ("mean", "iqm"))
        return plot_returns(self.summary(measure=measure), ax, statistic)

    def save(
        self, path: str | os.PathLike[str], *, baseline: str | None = None, measure: str = "return"
    ) -> None:
        """Write the table (.md, .tex, .csv, .txt) or the plot (.png, .pdf, .svg)."""
        save({Path(path): render(self, Path(path), baseline, measure)})

    def __repr__(self) -> str:
        return self.table()

    def _repr_markdown_(self) -> str:
        return self.table("markdown")

    def _failures(self) -> list[str]:
        failed = [episode for episode in self.episodes if episode["error"] is not None]
        if not failed:
            return []
        counts = Counter(map(condition_of_record, failed))
        firsts = {condition_of_record(episode): episode for episode in reversed(failed)}
        notes = [f"{len(failed):,} of {len(self.episodes):,} episodes failed, and no estimate includes them."]
        for condition, count in list(counts.items())[:_MOST_ERRORS]:
            budget = f", {budget_text(condition.budget)}" if condition.budget else ""
            seeds = f"seed {firsts[condition]['seed']}" + f" and {count - 1:,} more" * (count > 1)
            error = " ".join(firsts[condition]["error"].split())
            notes.append(f"{condition.env}, {condition.contender}{budget}, {seeds}: {error}")
        return notes


def require_report(path: Path) -> None:
    require_choice(f"ending of {path.name},", path.suffix.lower(), REPORTS)


def render(comparison: Comparison, path: Path, baseline: str | None, measure: str) -> bytes:
    """The contents of a report, whose kind the path's ending gives."""
    require_report(path)
    suffix = path.suffix.lower()
    if suffix in _TABLES:
        return f"{comparison.table(_TABLES[suffix], baseline=baseline, measure=measure)}\n".encode()
    from mctsplan.plots.returns import save_returns

    picture = io.BytesIO()
    save_returns(comparison.summary(baseline=baseline, measure=measure), picture, suffix[1:])
    return picture.getvalue()


def _legend(rows: list[Record]) -> list[str]:
    returns = "Returns" if rows[0]["measure"] == "return" else "Discounted returns"
    notes = [f"{returns}, with 95% bootstrap intervals. Model steps and milliseconds are for one decision."]
    if any(row["pairs"] for row in rows):
        notes.append("A difference is the mean over pairs of episodes with the same seed.")
    if any(row["saw_hidden_state"] for row in rows):
        notes.append("A search that saw hidden state knew parts of the world that the observations omit.")
    if any(row["foresight"] for row in rows):
        notes.append("A search with foresight knew the future random numbers.")
    for row in rows:
        if row["budget"] is None and row["baseline_budget"]:
            reference = f"{row['baseline']} at {budget_text(row['baseline_budget'])}"
            return [*notes, f"A contender without a budget is set against {reference}."]
    return notes
