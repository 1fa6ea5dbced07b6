"""The table: each planner beside the best baseline, with 95% intervals."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from scipy.stats import t as student

HEADER = (
    "| problem | kind | measure | planner | result | share | ms | best baseline | result | share | ms "
    "| lead | n | verdict |\n|" + " --- |" * 14
)


class Estimate(NamedTuple):
    """A mean and the half-width of its 95% interval."""

    mean: float
    margin: float

    @classmethod
    def of(cls, samples):
        count = len(samples)
        margin = student.ppf(0.975, count - 1) * np.std(samples, ddof=1) / count**0.5 if count > 1 else np.inf
        return cls(float(np.mean(samples)), float(margin))

    def __str__(self):
        size = max(abs(self.mean), self.margin if np.isfinite(self.margin) else 0)
        digits = int(np.clip(2 - np.floor(np.log10(size)), 0, 6)) if size > 1e-9 else 0
        return f"{self.mean:z,.{digits}f} ± {self.margin:,.{digits}f}"

    def percent(self):
        return f"{100 * self.mean:z.1f} ± {100 * self.margin:.1f}%"


def scores(episodes):
    """Return a number for each episode, of which more is better."""
    return np.array([episode.total if episode.regret is None else -episode.regret for episode in episodes])


def share(episodes, random):
    """Return the regret as a share of random play's, with the errors of both. None if either is unknown."""
    if not random or random[0].regret is None:
        return None
    own, unit = Estimate.of(-scores(episodes)), Estimate.of(-scores(random))
    ratio = own.mean / unit.mean
    return Estimate(ratio, float(np.hypot(own.margin, ratio * unit.margin)) / unit.mean)


def verdict(lead):
    if abs(lead.mean) <= lead.margin + 1e-9:
        return "level"
    return "ahead" if lead.mean > 0 else "behind"


class Row:
    """A planner and the best baseline in one problem. Each list of episodes is in the order of its seeds."""

    def __init__(self, problem, planner, episodes, baselines, random):
        self.problem, self.planner, self.episodes, self.random = problem, planner, episodes, random
        self.baseline = max(baselines, key=lambda name: scores(baselines[name]).mean(), default="")
        self.rival = baselines.get(self.baseline)
        self.lead = Estimate.of(scores(episodes) - scores(self.rival)) if episodes and self.rival else None
        self.verdict = verdict(self.lead) if self.lead else "no baseline" if episodes else "not played"

    def __str__(self):
        cells = [self.problem.name, self.problem.kind, "regret" if self.problem.reference else "return"]
        cells += [self.planner, *self._cells(self.episodes), self.baseline, *self._cells(self.rival)]
        cells += [self.lead or "", len(self.episodes or self.rival or ()), self.verdict]
        return "| " + " | ".join(map(str, cells)) + " |"

    def _cells(self, episodes):
        if not episodes:
            return "", "", ""
        result = Estimate.of(-scores(episodes) if self.problem.reference else scores(episodes))
        part = share(episodes, self.random)
        seconds = sum(episode.cpu_seconds for episode in episodes) / sum(e.decisions for e in episodes)
        return result, part.percent() if part else "", f"{1000 * seconds:.0f}"


def summary(rows):
    """Describe one planner's rows in one half: its verdicts, and its mean and worst shares."""
    verdicts = Counter(row.verdict for row in rows)
    lines = [
        f"{rows[0].planner}: " + ", ".join(f"{count} {name}" for name, count in sorted(verdicts.items()))
    ]
    exact = [row for row in rows if row.problem.reference]
    for title, group in (
        ("operations", [row for row in exact if row.problem.kind == "operations"]),
        ("all", exact),
    ):
        sides = [
            _shares(
                side, {row.problem.name: share(played, row.random) for row in group if (played := pick(row))}
            )
            for side, pick in (
                ("planner", lambda row: row.episodes),
                ("best baselines", lambda row: row.rival),
            )
        ]
        if any(sides):
            lines.append(f"- Share of random play's regret, {title}: " + "; ".join(filter(None, sides)))
    return "\n".join(lines)


def _shares(side, shares):
    if not shares:
        return ""
    means, margins = np.transpose(list(shares.values()))
    mean = Estimate(means.mean(), np.linalg.norm(margins) / len(shares))
    worst = max(shares, key=shares.get)
    return f"{side} mean {mean.percent()} of {len(shares)}, worst {shares[worst].percent()} ({worst})"
