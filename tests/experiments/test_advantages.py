"""Every report marks a search that saw hidden state or had foresight, and no other."""

import csv
import json
from dataclasses import replace
from pathlib import Path

import pytest
from compared import Dice, bold
from matplotlib.figure import Figure

import mctsplan
from mctsplan import Budget, Comparison, Planner
from mctsplan.cli import run
from mctsplan.experiments.results.tables import FORMATS

BUDGET = Budget(simulations=8)
HERE = Path(__file__).parent


@pytest.fixture
def _seeing(monkeypatch):
    plan = Planner.plan
    monkeypatch.setattr(
        Planner, "plan", lambda *own, **seen: replace(plan(*own, **seen), saw_hidden_state=True)
    )


@pytest.mark.usefixtures("_seeing")
def test_a_comparison_marks_the_searches_in_its_file_tables_and_plot(tmp_path):
    contenders = {
        "rule": bold,
        "chance": "random",
        "plain": "uct",
        "seer": {"algorithm": "uct", "foresight": True},
    }
    mctsplan.compare(Dice, contenders, budgets=BUDGET, episodes=2, output=tmp_path / "r.jsonl")
    stored = Comparison.load(tmp_path / "r.jsonl")
    assert [episode["saw_hidden_state"] for episode in stored.episodes] == [False] * 4 + [True] * 4
    assert [(row["saw_hidden_state"], row["foresight"]) for row in stored.summary()] == [
        (False, False),
        (False, False),
        (True, False),
        (True, True),
    ]
    for form in FORMATS:
        lines = [line for line in stored.table(form).splitlines() if "rom rule" not in line][::-1]
        rows = [next(line for line in lines if label in line) for label in ("chance", "plain", "seer")]
        assert ["hidden state" in row for row in rows] == [False, True, True]
        assert ["with foresight" in row for row in rows] == [False, False, True]
    (ax,) = stored.plot(Figure().subplots())
    assert ax.texts[0].get_text() == "plain: saw hidden state\nseer: saw hidden state, with foresight"


def test_a_file_that_does_not_know_claims_nothing():
    stored = Comparison.load(HERE / "data" / "format1.jsonl")
    assert {row["saw_hidden_state"] for row in stored.summary()} == {None}
    assert not any("hidden state" in stored.table(form) for form in FORMATS)
    assert {row["saw_hidden_state"] for row in csv.DictReader(stored.table("csv").splitlines())} == {""}


@pytest.mark.usefixtures("_seeing")
def test_play_marks_its_text_and_its_json(capsys):
    def output(*flags):
        with pytest.raises(SystemExit):
            run(["play", f"{HERE / 'compared.py'}:Dice", "--simulations", "8", *flags])
        return capsys.readouterr().out

    assert "saw hidden state" in output()
    assert json.loads(output("--json"))["saw_hidden_state"] is True
    assert "hidden state" not in output("--algorithm", "random")


@pytest.mark.parametrize("plot", ["plot_tree", "plot_root_values", "plot_convergence"])
@pytest.mark.parametrize(("saw", "title"), [(True, "saw hidden state"), (False, "")])
def test_the_plots_of_a_search_mark_it(plot, saw, title):
    env = Dice()
    env.reset(seed=0)
    result = replace(Planner(env, "uct", seed=0).plan(BUDGET), saw_hidden_state=saw)
    assert getattr(mctsplan, plot)(result, ax=Figure().subplots()).get_title("right") == title


@pytest.mark.parametrize("label", ["=1+1", "+x", "-x", "@SUM(A1)", "  =1", "\N{FULLWIDTH EQUALS SIGN}1"])
def test_labels_stay_text_in_csv(label):
    comparison = mctsplan.compare({label: Dice}, {label: bold, 'a-b, "c"': lambda seen: 0}, episodes=2)
    first, second = csv.DictReader(comparison.table("csv").splitlines())
    assert first["env"] == first["contender"] == second["baseline"] == f"'{label}"
    assert second["contender"] == 'a-b, "c"'
    assert float(second["difference"]) < 0
