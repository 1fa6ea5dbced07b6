"""The statistics against SciPy's, and the reports of a stored file of format 1."""

import csv
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

from mctsplan import Comparison, SettingError
from mctsplan.experiments.results.estimates import mean_and_iqm

SAMPLE = Path(__file__).parent / "data" / "format1.jsonl"


@pytest.fixture
def stored():
    return Comparison.load(SAMPLE)


@pytest.mark.parametrize("levels", [None, 6], ids=["all different", "few values"])
def test_the_estimates_agree_with_scipys(levels):
    stats = pytest.importorskip("scipy.stats")
    rng = np.random.default_rng(1)
    sample = rng.integers(levels, size=103) ** 2.0 if levels else rng.lognormal(size=43)
    statistics = np.mean, lambda values, axis: stats.trim_mean(values, 0.25, axis=axis)
    for ours, statistic in zip(mean_and_iqm(list(sample)), statistics, strict=True):
        low, high = stats.bootstrap([sample], statistic, method="percentile", rng=rng).confidence_interval
        assert ours.value == pytest.approx(statistic(sample, axis=0))
        assert (ours.low, ours.high) == pytest.approx((low, high), abs=0.035 * (high - low))
    assert mean_and_iqm(list(sample)) == mean_and_iqm(list(sample[::-1]))


def test_one_value_has_no_interval():
    assert mean_and_iqm([3.0]) == ((3.0, None, None),) * 2


def test_the_summary_counts_what_each_estimate_lacks(stored):
    rows = stored.summary()
    assert [(row["episodes"], row["failed"], row["missing"]) for row in rows] == [
        (4, 0, 0),
        (3, 1, 0),
        (3, 0, 1),
    ]
    assert (rows[0]["mean"], rows[0]["iqm"], stored.summary(measure="discounted_return")[0]["mean"]) == (
        25,
        15,
        12.5,
    )
    assert (rows[2]["steps_per_decision"], rows[2]["seconds_per_decision"]) == (1000, 0.002)
    assert [versions["numpy"] for versions in stored.libraries] == ["2.4.6", "2.5.0"]


def test_differences_are_paired_by_seed(stored):
    def gaps(row):
        return row["pairs"], row["difference"], row["difference_low"], row["difference_high"]

    assert list(map(gaps, stored.summary())) == [(0, None, None, None), (3, -1, -1, -1), (3, 2, 2, 2)]
    policy = stored.summary(baseline="uct")[0]
    assert (gaps(policy), policy["baseline_budget"]) == ((3, -2, -2, -2), {"steps": 1000})
    assert "(3 paired)" in stored.table(baseline="uct")
    with pytest.raises(SettingError, match="Choose from: R&D, uct"):
        stored.summary(baseline="ppo")


@pytest.mark.parametrize("form", ["text", "markdown", "latex"])
def test_every_table_shows_the_failure(stored, form):
    table = stored.table(form)
    assert all(words in table for words in ("3 (1 failed)", "3 (1 missing)", "seed 7: ValueError: thin ice"))


def test_latex_is_escaped(stored):
    lines = [line for line in stored.table("latex").splitlines() if not line.startswith("%")]
    assert r"\multicolumn{8}{l}{\textbf{Lake\_4x4}} \\" in lines
    assert [line.replace(r"\&", "").count("&") for line in lines if "&" in line] == [7] * 4
    assert "$-1.0$" in lines[6]


def test_csv_holds_the_summary_at_full_precision(stored):
    rows = list(csv.DictReader(stored.table("csv").splitlines()))
    assert [float(row["mean"]) for row in rows] == [25, 77 / 3, 12]
    assert [(row["budget_steps"], row["failed"]) for row in rows] == [("", "0"), ("10", "1"), ("1000", "0")]


def test_a_policy_is_a_level_line_and_a_search_a_curve(stored):
    ax = Figure().subplots()
    assert stored.plot(ax, statistic="iqm") == [ax]
    level, curve = ax.lines
    assert list(level.get_ydata()) == [15, 15]
    assert curve.get_xydata().tolist() == [[10, 77 / 3], [1000, 12]]
    assert ax.texts[0].get_text() == "uct: 1 failed\nuct: 1 missing"
    with pytest.raises(SettingError, match="one for each environment"):
        stored.plot(ax=[ax, ax])


def test_saving_goes_by_the_ending(stored, tmp_path):
    for name, start in {"a.pdf": b"%PDF", "a.md": b"| Environment"}.items():
        stored.save(tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(start)
    with pytest.raises(SettingError, match=r"\.tex"):
        stored.save(tmp_path / "a.docx")
    with pytest.raises(SettingError, match="there is no folder"):
        stored.save(tmp_path / "absent" / "a.md")
